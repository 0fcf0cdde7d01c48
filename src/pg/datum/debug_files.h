/*
 * debug_files.h
 *		Applies debug files that are given as datums.
 *
 * A pool keeps each file's header and decoded blocks, by its digest, and
 * what each set of files makes of each stack.  So a later row fetches only the
 * digests, and the blocks that no earlier row has needed.
 */
#ifndef PROFILE_PG_DATUM_DEBUG_FILES_H
#define PROFILE_PG_DATUM_DEBUG_FILES_H

#include "pg/datum/datum.h"

/*
 * The value with its frames named.  The files may be toasted.  The result may
 * point into the value, and into the pool.
 */
extern Value *symbolize_value(Pool *pool, const Value *value,
							  const Datum *files, uint32 count);

/* The map within the pool that does this.  Use it while the files last. */
extern StackMap *naming_map(Pool *pool, const Value *value, const Datum *files,
							uint32 count);

#endif
