/*
 * kinds.h
 *		What a profile measures.
 */
#ifndef PROFILE_PG_STORE_KINDS_H
#define PROFILE_PG_STORE_KINDS_H

#include "pg/datum/datum.h"

#define MAX_KIND_BYTES 256

/* What profile_kind() returns for a profile datum. */
extern Datum default_kind(Datum profile);

#endif
