/*
 * contents.h
 *		What is sent to the server for a debug file of either kind.
 */
#ifndef PGPROFILE_DEBUG_CONTENTS_H
#define PGPROFILE_DEBUG_CONTENTS_H

#include "pgprofile/common/parameters.h"
#include "pgprofile/debug/found.h"

/*
 * Appends a binary parameter: for an ELF file a profile_debug_file, and for a
 * source map the bytea that profile_source_map() takes.  Returns NULL, or what
 * is wrong in new memory.
 */
extern char *debug_file_contents(const FoundFile *file, StringInfo bytes);

/*
 * Adds those bytes to the parameters, and returns the SQL for their
 * profile_debug_file in new memory.  The schema is the extension's, quoted.  A
 * source map serves the bundle with this path, or none but by its id for "".
 */
extern char *debug_file_sql(const FoundFile *file, StringInfo bytes,
							const char *bundle, const char *schema,
							Parameters *parameters);

#endif
