/*
 * walk.c
 *		Lists the files under a directory.
 */
#include "pgprofile/common/walk.h"

#include <fts.h>

void
walk_add_file(Walk *walk, const char *path)
{
	simple_string_list_append(&walk->files, path);
	walk->file_count++;
}

static int
by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

void
walk_tree(Walk *walk, char *path)
{
	FTS *tree = fts_open((char *[]){path, NULL}, FTS_LOGICAL, by_name);
	const long before = walk->file_count + walk->failed;
	FTSENT *entry;

	while (tree && (entry = fts_read(tree)))
	{
		bool is_named = entry->fts_level == FTS_ROOTLEVEL;
		int kind = entry->fts_info;

		if (kind == FTS_DP)
			continue;
		if (!is_named && !walk->takes_hidden && entry->fts_name[0] == '.')
		{
			pg_log_info("%s: skipped, as it is hidden", entry->fts_path);
			fts_set(tree, entry, FTS_SKIP);
		}
		else if (kind == FTS_DNR || kind == FTS_ERR)
		{
			pg_log_error("%s: could not read: %s", entry->fts_path,
						 strerror(entry->fts_errno));
			walk->failed++;
		}
		else if (kind == FTS_DC)
			pg_log_info("%s: skipped, as it links to a directory above it",
						entry->fts_path);
		else if (kind == FTS_DEFAULT && !is_named) /* a pipe would block */
			pg_log_info("%s: skipped, as it is not a regular file",
						entry->fts_path);
		else if (kind != FTS_D)
			walk_add_file(walk, entry->fts_path);
	}
	if (errno != 0)
	{
		pg_log_error("%s: could not read: %m", path);
		walk->failed++;
	}
	else if (walk->file_count + walk->failed == before)
		pg_log_warning("%s: the directory has no files", path);
	if (tree)
		fts_close(tree);
}
