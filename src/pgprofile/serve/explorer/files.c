/*
 * files.c
 *		The explorer's text files, which explorer.mk turns into C.
 */
#include "pgprofile/common/cli.h"

#include "pgprofile/serve/explorer/files.h"

static const struct
{
	const char *path;
	const unsigned char *text;
} files[] = {
#include "pgprofile/serve/explorer/files.inc"
};

const char *
explorer_file(const char *path)
{
	for (size_t i = 0; i < lengthof(files); i++)
		if (strcmp(files[i].path, path) == 0)
			return (const char *) files[i].text;
	return NULL;
}
