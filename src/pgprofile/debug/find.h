/*
 * find.h
 *		Finds the ELF files and source maps among files and directories.
 */
#ifndef PGPROFILE_DEBUG_FIND_H
#define PGPROFILE_DEBUG_FIND_H

#include "pgprofile/debug/found.h"

typedef struct FoundFiles
{
	FoundFile *items;
	int count;
	int failed; /* how many errors were logged */
} FoundFiles;

/*
 * Gives an entry for each source map, and one for each build of a program: its
 * fullest file, with the ids of all.  So a separate debug file also answers to
 * the hash of the stripped program that is found with it.
 *
 * It is an error if an ELF file is bad, or if a file that is named in the paths
 * is of no use.  Other files are passed over, and a message counts them.
 */
extern FoundFiles find_debug_files(char *const *paths, int count);

#endif
