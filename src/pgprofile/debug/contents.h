/*
 * contents.h
 *		What is sent to the server for a debug file of either kind.
 */
#ifndef PGPROFILE_DEBUG_CONTENTS_H
#define PGPROFILE_DEBUG_CONTENTS_H

#include "pgprofile/debug/found.h"

/*
 * Appends a binary parameter: for an ELF file a profile_debug_file, and for a
 * source map the bytea that profile_source_map() takes.  Returns NULL, or what
 * is wrong in new memory.
 */
extern char *debug_file_contents(const FoundFile *file, StringInfo bytes);

#endif
