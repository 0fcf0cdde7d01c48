/*
 * found.h
 *		What is known of a debug file before its contents are read.
 */
#ifndef PGPROFILE_DEBUG_FOUND_H
#define PGPROFILE_DEBUG_FOUND_H

#include "pgprofile/common/cli.h"

#include "wire/debug_file.h"

/* It owns its strings.  A source map has only its kind and its paths. */
typedef struct FoundFile
{
	DebugKind kind;
	char *path;

	/*
	 * Of a source map, in UTF-8: its path within the directory that was named.
	 */
	char *relative_path;

	/*
	 * The ids by which frames may refer to it.  The first is the linker's, if
	 * has_build_id says so, and is then shared by all files of the build.
	 */
	int id_count;
	char *ids[MAX_DEBUG_IDS];
	bool has_build_id;

	bool is_program;  /* or a shared library, or the debug file of either */
	bool is_runnable; /* it has its code, unlike a separate debug file */
	bool has_names;
	DebugDetail detail; /* if it has names */

	/* A runnable file of the same build, or NULL.  It has the true offsets. */
	char *runnable_path;

	/* The separate debug file that .gnu_debuglink names, or NULL. */
	char *link_name;
	uint32 link_crc;

	/*
	 * The build id of the file into which dwz has moved a part of the DWARF, or
	 * NULL.  That file is required, and its path is NULL until it is found.
	 */
	char *alt_id;
	char *alt_path;
} FoundFile;

extern bool found_file_has_id(const FoundFile *file, const char *id);

/* Adds a copy of the id, unless the file has it or has no room for it. */
extern void found_file_add_id(FoundFile *file, const char *id);

/* Frees the strings. */
extern void found_file_free(FoundFile *file);

#endif
