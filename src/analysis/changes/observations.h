/*
 * observations.h
 *		Each function's weight in each row of two groups, as running sums.
 *
 * A row is one observation of every function.  Only nonzero weights are summed;
 * the number of rows implies the zeros.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_OBSERVATIONS_H
#define PROFILE_ANALYSIS_CHANGES_OBSERVATIONS_H

#include "analysis/identity/builds.h"
#include "analysis/graph/calltree.h"
#include "analysis/changes/producers.h"
#include "analysis/changes/row_sums.h"
#include "analysis/changes/statistics.h"
#include "storage/value.h"

/* What some frame of a function was found to be.  These combine. */
#define GUESSED_APP 0x1
#define MARKED_APP 0x2
#define LOCATES_BUILD 0x4

/* Producers are named at this many levels, such as host, pod and process. */
#define PRODUCER_LEVELS 3

typedef struct Function
{
	Moments self[2];
	Moments total[2];
	uint32 traits;
	SourceFile source; /* of its key */
	Group group;
	uint64 position; /* its first line and column, as one number; or 0 */
} Function;

typedef struct Observations
{
	MemoryContext context;
	GroupBy group_by;
	bool totals;	 /* if false, only self weights and leaves are kept */
	bool are_shares; /* each row is divided by its total */

	Profile *strings; /* of the groups, and nothing else */
	Dict keys;
	VECTOR(Function) functions;
	Moments whole[2]; /* whose counts are those of the rows */
	Paths *paths;
	Producers producers[PRODUCER_LEVELS][2]; /* by level and side */
	double sample_weights; /* a sum over rows of what one sample weighs */

	/* The last row's symbols if a pool held them, and that pool's serial. */
	struct HeldSymbols *held;
	uint64 held_serial;

	RowSums row;
	int64 row_text; /* of the frames that it brought */
} Observations;

/* They grow in the memory context that is current now. */
extern Observations *observations_create(GroupBy group_by, bool totals,
										 bool are_shares);

/* What is known of a row besides its stacks. */
typedef struct RowFacts
{
	int side;
	double divisor;
	double sample_weight; /* before the division; 0 if it is not known */

	/* Who made it, the widest level first.  Unknown names are NO_STR. */
	Str producers[PRODUCER_LEVELS];
} RowFacts;

/*
 * Adds a row's weights in one metric, each divided by the divisor.  A divisor
 * of 0 skips the row, and a negative weight is an error.  The observations keep
 * no pointer into the pool.
 */
extern void observations_add(Observations *o, Pool *pool, const Value *value,
							 uint32 metric, const RowFacts *facts);

extern void observations_combine(Observations *o, const Observations *more);

/* Adds the sums of a function, whose strings are o's, and gives its number. */
extern uint32 observations_add_function(Observations *o, const Function *more);

/*
 * The observations to test.  Under group_by 'stable' this is a copy, in which a
 * function that occurs in several builds' directories is counted as one.
 */
extern const Observations *observations_settle(const Observations *o);

/*
 * A copy in which the weights that each function had on side A belong to the
 * function that the array gives.  The functions keep their numbers.
 */
extern const Observations *observations_rename(const Observations *o,
											   const uint32 *successors);

/* The sums of a series over the rows in which it is not zero, by side. */
extern const Moments *observed_sums(const Observations *o, uint32 series);

/* The same over all the rows of one side. */
extern Moments observed_series(const Observations *o, uint32 series, int side);

/*
 * The producers of the two sides, at the widest level at which a side has
 * several.  If there is none, it is NULL, and rows count as independent.
 */
extern const Producers *observed_producers(const Observations *o);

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
