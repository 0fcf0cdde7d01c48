/*
 * intake.h
 *		Adds profiles to a store; see sql/store/intake.sql.
 */
#ifndef PROFILE_PG_STORE_INTAKE_H
#define PROFILE_PG_STORE_INTAKE_H

#include "analysis/kinds/stated.h"
#include "pg/store/statements.h"

/* The arguments of profile_store_add(), and what has come of them. */
typedef struct Intake
{
	FunctionCallInfo caller;
	NullableDatum store;
	NullableDatum service;
	NullableDatum kind;
	NullableDatum at;
	NullableDatum received;
	NullableDatum tags;
	NullableDatum stated_json;
	NullableDatum snapshots;
	Stated stated; /* with the kind */

	int64 stored;
	NullableDatum restarted; /* null unless a profile has counters */
} Intake;

/* A profile that has been read, and is not stored yet. */
typedef struct Arrival
{
	Datum profile;
	NullableDatum kind; /* null unless it is a finished row of that kind */
} Arrival;

/*
 * The store is the first argument, and the service, kind, "at" and "received"
 * follow each other from the given one.  The rest is null.
 */
extern Intake intake_begin(FunctionCallInfo fcinfo, int service);

/* Takes "stated" from this argument, and "snapshots" from the next. */
extern void intake_read_stated(Intake *intake, int stated);

/* Encodes a profile that has been read or decoded, and uses it up. */
extern Arrival intake_encode(const Intake *intake, Profile *p);

/* Call it outside under_input_limit(), since triggers may read anything. */
extern void intake_add(Intake *intake, Arrival arrival);

/* The profile_store_added that the caller returns. */
extern Datum intake_end(const Intake *intake);

#endif
