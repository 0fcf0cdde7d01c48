/*
 * observations.h
 *		Each function's weight in each row of two groups, as running sums.
 *
 * A row is one observation of every function.  Only the weights that are not
 * zero are summed; the count of rows implies the rest.  Which function a frame
 * or a stack is, is worked out once and remembered, so that a row whose symbols
 * are shared with others costs only its list of stacks.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_OBSERVATIONS_H
#define PROFILE_ANALYSIS_CHANGES_OBSERVATIONS_H

#include "analysis/identity/builds.h"
#include "analysis/graph/calltree.h"
#include "analysis/changes/paths.h"
#include "analysis/changes/statistics.h"
#include "storage/value.h"

/* What some frame of a function was found to be.  These combine. */
#define GUESSED_APP 0x1
#define MARKED_APP 0x2
#define LOCATES_BUILD 0x4

typedef struct Function
{
	int64 row_self; /* scratch */
	int64 row_total;
	Moments self[2];
	Moments total[2];
	uint32 traits;
	SourceFile source; /* of its key */
	Group group;
} Function;

typedef struct Observations
{
	MemoryContext context;
	GroupBy group_by;
	bool totals; /* else it has only self weights, and paths only leaves */

	Profile *strings; /* of the groups, and nothing else */
	Dict keys;
	VECTOR(Function) functions;
	Moments whole[2]; /* whose counts are those of the rows */
	Paths *paths;

	/* What the frames and stacks of the latest pool are here, plus 1. */
	uint64 pool_serial;
	MemoryContext memo_context;
	Memo function_of;
	Memo path_of;

	/* Scratch: what the current row has. */
	VECTOR(uint32) row_functions;
	VECTOR(uint32) row_paths;
	VECTOR(uint32) new_stacks;
	int64 row_text;
} Observations;

/* They grow in the memory context that is current now. */
extern Observations *observations_create(GroupBy group_by, bool totals);

/*
 * Adds a row's weights in a metric, each over the divisor, unless that is 0.
 * A negative weight is an error.  Nothing here will point into the pool.
 */
extern void observations_add(Observations *o, Pool *pool, const Value *value,
							 uint32 metric, double divisor, int side);

extern void observations_combine(Observations *o, const Observations *more);

/* Adds the sums of a function, whose strings are o's, and gives its number. */
extern uint32 observations_add_function(Observations *o, const Function *more);

/*
 * The observations as they are to be tested: under 'stable', a copy in which
 * the same function in different builds' directories is one.
 */
extern const Observations *observations_settle(const Observations *o);

static inline int64
observed_rows(const Observations *o, int side)
{
	return o->whole[side].count;
}

/* Whether each side has the two observations that a test needs. */
static inline bool
observations_suffice(const Observations *o)
{
	return observed_rows(o, SIDE_A) >= 2 && observed_rows(o, SIDE_B) >= 2;
}

#endif
