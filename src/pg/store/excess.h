/*
 * excess.h
 *		The limits on a service's name and on tags that a file brings.
 */
#ifndef PROFILE_PG_STORE_EXCESS_H
#define PROFILE_PG_STORE_EXCESS_H

#include "pg/datum/datum.h"

/* Takes text and jsonb.  Returns a message on the limit, or NULL. */
extern const char *find_excess(NullableDatum service, NullableDatum tags);

#endif
