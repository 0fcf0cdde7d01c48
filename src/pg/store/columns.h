/*
 * columns.h
 *		The columns that a store fills in from a profile.
 */
#ifndef PROFILE_PG_STORE_COLUMNS_H
#define PROFILE_PG_STORE_COLUMNS_H

#include "storage/stored.h"

/* Spans and rows are joined by this id, so both must cut it alike. */
#define MAX_PROFILER_ID_CHARACTERS 256

/*
 * The id by which Sentry's spans refer to a profile, or NO_STR.  An id that is
 * not ASCII also gives NO_STR unless the database's encoding is UTF8, so that a
 * failed conversion cannot keep the profile from being stored.
 */
extern Str profiler_id(const Stored *stored);

#endif
