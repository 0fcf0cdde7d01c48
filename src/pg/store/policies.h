/*
 * policies.h
 *		Keeps a store's views from passing over row-level security.
 */
#ifndef PROFILE_PG_STORE_POLICIES_H
#define PROFILE_PG_STORE_POLICIES_H

#include "pg/datum/datum.h"

/*
 * Whether policies restrict the current user on the store's table "raw".  If
 * they do only on the partition of new rows, it raises an error.
 */
extern bool must_insert_as_caller(Oid store);

#endif
