/*
 * merge_state.h
 *		The state of the aggregates that sum by stack.
 *
 * All groups of one aggregate in a query share its site's pool.  Between
 * processes a state travels as stored values or parcels, and is combined by
 * merging them.
 */
#ifndef PROFILE_PG_AGGREGATES_MERGE_STATE_H
#define PROFILE_PG_AGGREGATES_MERGE_STATE_H

#include "pg/aggregates/aggregate.h"

#include "lib/ilist.h"

#include "analysis/merge/merge.h"
#include "pg/datum/site.h"

typedef enum Option
{
	OPTION_GRAIN, /* as text, which every machine reads alike */
	OPTION_METRIC,
	OPTION_SCALE_BY,
	OPTION_TOP_METRIC,
	OPTION_COUNT
} Option;

typedef struct MergeState
{
	Str options[OPTION_COUNT];
	MemoryContext context;
	Merge *sides[2]; /* B only for a diff */
	Site *site;
	dlist_node among_groups; /* of that site */
	MemoryContextCallback at_end;

	/* See merge_for_top.c. */
	VECTOR(Value) stand_ins;
	struct RunningTop *tallied;
	bool gave_up;
} MergeState;

/* The state, made at the first row.  Its site's pool is ready for this row. */
extern MergeState *merge_state_for(FunctionCallInfo fcinfo, const Str *options);

/* A side's merge, made if need be. */
extern Merge *merge_of_side(MergeState *state, int side);

/* Adds a value to a side, and returns the state.  NULL skips the row. */
extern Datum add_to_side(FunctionCallInfo fcinfo, const Str *options, int side,
						 const Value *value);

/* A side's sum, or NULL if it has had no rows. */
extern Value *result_of_side(const MergeState *state, int side);

/* A serialized state with these sums, of which either may be NULL. */
extern Datum send_sides(const MergeState *state, const Value *a,
						const Value *b);

/*
 * For a combine function: the state, or NULL if there is none yet, and the two
 * sums that were sent to it.  Those last only until the function returns.
 */
extern MergeState *receive_sides(FunctionCallInfo fcinfo, const Value **sides);

#endif
