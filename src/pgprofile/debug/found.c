/*
 * found.c
 *		What is known of a debug file before its contents are read.
 */
#include "pgprofile/debug/found.h"

bool
found_file_has_id(const FoundFile *file, const char *id)
{
	for (int i = 0; i < file->id_count; i++)
	{
		if (strcmp(file->ids[i], id) == 0)
			return true;
	}
	return false;
}

void
found_file_add_id(FoundFile *file, const char *id)
{
	if (file->id_count < MAX_DEBUG_IDS && !found_file_has_id(file, id))
		file->ids[file->id_count++] = pg_strdup(id);
}

void
found_file_free(FoundFile *file)
{
	for (int i = 0; i < file->id_count; i++)
		free(file->ids[i]);
	free(file->path);
	free(file->relative_path);
	free(file->runnable_path);
	free(file->link_name);
	free(file->alt_id);
	free(file->alt_path);
	*file = (FoundFile){0};
}
