/*
 * debug_files.h
 *		Applies debug files that are given as datums.
 *
 * The call site keeps each file's header and decoded blocks, by its digest, and
 * what each set of files makes of each stack.  So a later row fetches only the
 * digests, and the blocks that no earlier row has needed.
 */
#ifndef PROFILE_PG_DATUM_DEBUG_FILES_H
#define PROFILE_PG_DATUM_DEBUG_FILES_H

#include "pg/datum/datum.h"

/*
 * The value with its frames named.  The files may be toasted.  The result may
 * point into the value, and into the site's pool.
 */
extern Value *symbolize_value(FunctionCallInfo fcinfo, const Value *value,
							  const Datum *files, uint32 count);

#endif
