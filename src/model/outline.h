/*
 * outline.h
 *		A call tree with one metric, as flat arrays in depth-first order.
 *
 * A stored value lists its nodes in that order already, so it is decoded into
 * an outline with no hashing.  The price is that nothing can be looked up, and
 * that a stack may occur more than once.  Readers therefore only add weights.
 *
 * The nodes below a node follow it directly.  So with a running sum of the
 * weights, both a node's self and its total are one subtraction.
 */
#ifndef PROFILE_OUTLINE_H
#define PROFILE_OUTLINE_H

#include "model/profile.h"

#define OUTLINE_PREFETCH_DISTANCE 24

typedef struct Outline
{
	uint32 count;	/* of nodes, of which ROOT is the first */
	uint32 *frames; /* by node, its frame in some profile */

	/*
	 * By node, the first one that is not below it.  A node's children are
	 * n + 1, ends[n + 1], and so on up to ends[n].
	 */
	uint32 *ends;

	/* By node and for one more, the weight of all earlier nodes. */
	int64 *before;

	/*
	 * Whether the nodes without weight were left out.  Otherwise no weight is
	 * negative, so they are those with a total of zero.
	 */
	bool is_pruned;
	int side; /* of a diff */
} Outline;

/* Room for the frames and ends of so many nodes, with the root's filled in. */
extern Outline outline_create(uint32 count);

/*
 * The marked nodes of a tree, which must include their ancestors, with these
 * weights by node.
 */
extern Outline outline_of_marked(const Tree *tree, const bool *marked,
								 const int64 *weights);

/* Likewise, of the stacks that have weight. */
extern Outline outline_of_weighted(const Tree *tree, const int64 *weights);

/*
 * Sets the weights, given those of the stacks and their nodes, which ascend.
 * The sum of the weights must fit int64.
 */
extern void outline_weigh(Outline *outline, const uint32 *stacks,
						  const int64 *weights, uint32 count);

/*
 * A copy without the nodes that have no weight.  It also leaves out any node
 * whose frame is NOT_FOUND.  That node's children become its parent's, and its
 * own weight goes to the last node before it that stays.
 */
extern Outline outline_pruned(const Outline *outline);

extern void outline_free(Outline *outline);

/* The same nodes as a tree, for lookups only if no siblings are equal. */
extern Tree outline_tree(const Outline *outline);

/* By node, its parent. */
extern uint32 *outline_parents(const Outline *outline);

static inline int64
outline_self(const Outline *outline, uint32 node)
{
	return outline->before[node + 1] - outline->before[node];
}

static inline int64
outline_total(const Outline *outline, uint32 node)
{
	return outline->before[outline->ends[node]] - outline->before[node];
}

/*
 * For a loop over a list of nodes: begins to fetch a later one.  GCC would drop
 * a call of this, as having no effect.
 */
static pg_attribute_always_inline void
outline_prefetch(const Outline *outline, const uint32 *nodes, uint32 i,
				 uint32 count)
{
	uint32 node = nodes[Min(i + OUTLINE_PREFETCH_DISTANCE, count - 1)];

	__builtin_prefetch(&outline->before[node]);
	__builtin_prefetch(&outline->before[Min(node + 8, outline->count)]);
	__builtin_prefetch(&outline->ends[node]);
	__builtin_prefetch(&outline->frames[node]);
}

/* Whether a stack with weight ends at this node or below it. */
static inline bool
outline_has_weight(const Outline *outline, uint32 node)
{
	return outline->is_pruned || outline_total(outline, node) != 0;
}

#endif
