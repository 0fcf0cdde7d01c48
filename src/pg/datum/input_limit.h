/*
 * input_limit.h
 *		The limits on small files, and the setting profile.max_input_size.
 *
 * They lower the limits only while a function reads a file.  The type's input
 * functions and all that opens a stored value keep the full limits, so that no
 * setting can lock data in or stop a restore.
 */
#ifndef PROFILE_PG_DATUM_INPUT_LIMIT_H
#define PROFILE_PG_DATUM_INPUT_LIMIT_H

#include "pg/datum/datum.h"

/* Call once, as the library is loaded. */
extern void define_input_limit(void);

typedef Datum (*ReadInput)(void *arg, Str data);

/* Calls read() with the limits that the settings and the data's size give. */
extern Datum under_input_limit(ReadInput read, void *arg, Str data);

/* Likewise, but as if profile.max_input_size were at least this many bytes. */
extern Datum under_input_limit_or(uint64 least, ReadInput read, void *arg,
								  Str data);

/*
 * Raises an error if the limits are lowered.  It is for input whose size does
 * not bound the cost of reading it.
 */
extern void refuse_under_input_limit(const char *what);

#endif
