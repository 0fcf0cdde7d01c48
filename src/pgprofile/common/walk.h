/*
 * walk.h
 *		Lists the files under a directory.
 */
#ifndef PGPROFILE_COMMON_WALK_H
#define PGPROFILE_COMMON_WALK_H

#include "pgprofile/common/cli.h"

#include "fe_utils/simple_list.h"

typedef struct Walk
{
	bool takes_hidden; /* files and directories whose names begin with a dot */
	SimpleStringList files;
	long file_count;
	long failed; /* directories that could not be read */
} Walk;

/*
 * Adds a file, or all the files under a directory in order of name.  It follows
 * symbolic links, and logs all that it skips.
 */
extern void walk_tree(Walk *walk, char *path);

extern void walk_add_file(Walk *walk, const char *path);

#endif
