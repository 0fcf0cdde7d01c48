/*
 * oddity.h
 *		What makes a profile unfit to be merged with a store's others.
 */
#ifndef PROFILE_PG_STORE_ODDITY_H
#define PROFILE_PG_STORE_ODDITY_H

#include "pg/datum/datum.h"

/* A message that says so, or NULL.  The value must be plain or thin. */
extern char *oddity_of(const Value *value);

#endif
