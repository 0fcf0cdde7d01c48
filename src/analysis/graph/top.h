/*
 * top.h
 *		Sums over a profile's stacks: by function, and by caller and callee.
 *
 * A stack counts once in a total, however often it recurses.  Of a call tree,
 * these need only what calltree_groups() or calltree_of_forest() makes.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_TOP_H
#define PROFILE_ANALYSIS_GRAPH_TOP_H

#include "analysis/graph/diff.h"

/* The sums of one group, or of the calls to it from another. */
typedef struct Tally
{
	uint32 caller; /* for calls only */
	uint32 group;
	Weights self;
	Weights total;
	uint64 counted_until;	/* see tally_node() */
	bool is_below_namesake; /* only from top_functions_for_sums() */
} Tally;

typedef struct Tallies
{
	CallTree *tree;
	const Diff *diff;
	VECTOR(Tally) list;
	uint32 *order;		 /* in which to show them */
	uint64 nodes_before; /* in the outlines that were read so far */
} Tallies;

/*
 * Adds a node to a tally.  The nodes below it are in its total already, so they
 * do not count again if they recurse.  Nodes are numbered across the outlines,
 * which saves resetting the tallies for each.
 */
static inline void
tally_node(Tally *tally, const Outline *outline, uint32 node,
		   uint64 nodes_before)
{
	uint64 end = nodes_before + outline->ends[node];
	int64 is_outermost = end > tally->counted_until;

	/* Recursion is too irregular to predict, so this has no branch. */
	tally->self.side[outline->side] += outline_self(outline, node);
	tally->total.side[outline->side] +=
		outline_total(outline, node) & -is_outermost;
	tally->counted_until = Max(end, tally->counted_until);
}

/* Each group, by self descending. */
extern Tallies *top_functions(CallTree *t);

/* In no order, and with which groups are called below one of the same name. */
extern Tallies *top_functions_for_sums(CallTree *t);

/* Begins sums by function that get no order; see running_top.h. */
extern Tallies *top_begin(const MetricTotal *metric);

/* An OutlineTaker of their forest, whose argument is those sums. */
extern void top_add(Outline outline, void *arg);

/* Each group, by the size of its change in self. */
extern Tallies *top_changes(const Diff *diff);

/* Each pair of neighbours in a stack, by total descending. */
extern Tallies *top_calls(CallTree *t);

#endif
