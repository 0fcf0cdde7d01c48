/*
 * merge_state.h
 *		The state of the aggregates that sum by stack.
 *
 * Between processes it travels as stored values, and combining it is merging
 * those.
 */
#ifndef PROFILE_MERGE_STATE_H
#define PROFILE_MERGE_STATE_H

#include "pg/aggregate.h"

typedef enum Option
{
	OPTION_GRAIN, /* as text, which every machine reads alike */
	OPTION_METRIC,
	OPTION_SCALE_BY,
	OPTION_COUNT
} Option;

typedef struct MergeState
{
	Str options[OPTION_COUNT];
	Profile *sides[2];	 /* B only for a diff */
	Stored *received[2]; /* in their place, in a deserialized state */
} MergeState;

/* The state, made at the first row.  The context must be the state's. */
extern MergeState *state_for(FunctionCallInfo fcinfo, const Str *options);

/* Adds a value to either side or both.  Neither skips the row. */
extern Datum add_sides(FunctionCallInfo fcinfo, const Str *options,
					   Stored *const *sides);

/* A side's merge, or NULL if it has had no rows. */
extern Stored *stored_side(const MergeState *state, int side);

#endif
