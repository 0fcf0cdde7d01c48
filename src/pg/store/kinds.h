/*
 * kinds.h
 *		What a profile measures.
 */
#ifndef PROFILE_PG_STORE_KINDS_H
#define PROFILE_PG_STORE_KINDS_H

#include "analysis/kinds/stated.h"
#include "pg/datum/datum.h"

#define MAX_KIND_BYTES 256

/* What profile_kind() returns for a profile datum. */
extern Datum default_kind(Datum profile);

/* The argument "stated" of profile_by_kind(), which may be null. */
extern Stated arg_stated(FunctionCallInfo fcinfo, int arg);

/* The datums are valid only during the call. */
typedef void (*TakeKindRow)(Datum kind, Datum profile, void *arg);

/* Calls take() for each row of profile_by_kind(). */
extern void for_each_kind(Datum profile, const Stated *stated, TakeKindRow take,
						  void *arg);

/*
 * Turns a profile into its only row, and gives that row's kind.  If it may have
 * several, this changes nothing and returns false.
 */
extern bool become_only_kind(Profile *p, const Stated *stated, Datum *kind);

#endif
