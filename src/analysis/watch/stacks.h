/*
 * stacks.h
 *		The stacks of some periods, as functions of a history.
 *
 * Function sums do not say which function calls which.  So once something has
 * risen, the watch reads merges.  Their weights are in the unit of the series.
 * A function that has no series counts as a part of its caller.
 */
#ifndef PROFILE_ANALYSIS_WATCH_STACKS_H
#define PROFILE_ANALYSIS_WATCH_STACKS_H

#include "analysis/changes/paths.h"
#include "analysis/watch/history.h"
#include "storage/value.h"

typedef struct Stacks
{
	Range periods;
	uint32 function_count;
	uint32 count; /* of nodes */
	const TreeNode *nodes;
	const Path *paths;
} Stacks;

/* A series' part of some stacks. */
typedef struct Portion
{
	double weight;
	double depth; /* the mean depth of its function in those stacks */
} Portion;

extern Stacks *stacks_of_merge(const History *h, const Calendar *calendar,
							   Range periods, const Value *merge);

/* The weight of the stacks that end in a node. */
static inline double
self_at(const Stacks *s, uint32 node)
{
	return s->paths[node].weight[0];
}

/* By node, whether its stack counts in this series. */
extern bool *stacks_in_series(const Stacks *s, uint32 series);

/* By series, its part of the stacks that end in the marked nodes. */
extern Portion *portions_of(const Stacks *s, const bool *is_marked);

/*
 * By function, the Herfindahl index of its total: the sum of the squared shares
 * that its leaf functions have of it.  It is 1 for one leaf, and 1/n for n
 * equal ones.
 */
extern double *concentrations_of(const Stacks *s);

#endif
