/*
 * columns.h
 *		The columns that a store fills in from a profile.
 */
#ifndef PROFILE_PG_STORE_COLUMNS_H
#define PROFILE_PG_STORE_COLUMNS_H

#include "storage/stored.h"

/* What to call a profile whose sender did not say. */
extern Str default_kind(const Summary *summary);

/*
 * The string by which Sentry's spans know a profile, or NO_STR.  So too for an
 * id that the database's encoding might lack, so that the profile can be stored
 * all the same.
 */
extern Str profiler_id(const Stored *stored);

#endif
