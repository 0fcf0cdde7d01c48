/*
 * sorted_tree.h
 *		A call tree and its weights, in the order in which they are stored.
 *
 * The nodes are in depth-first order, and siblings ascend by their frames,
 * which are ranks in the canonical order.  Two trees with the same ranks are
 * therefore added like two sorted lists, in one pass and without hashing, and
 * their sum is again ready for the encoder.
 */
#ifndef PROFILE_SORTED_TREE_H
#define PROFILE_SORTED_TREE_H

#include "model/outline.h"

/*
 * A node's depth, frame, and whether it is a stack.  Of two nodes that could
 * come next, the deeper one is first, and else that with the lower frame.  The
 * bits are so arranged that this is the smaller number.
 */
typedef uint64 SortedNode;

#define NODE_IS_STACK 1
#define NODE_FRAME_SHIFT 1

static inline SortedNode
sorted_node(uint32 depth, uint32 frame)
{
	return (uint64) (MAX_STACK_DEPTH - depth) << 32 | frame << NODE_FRAME_SHIFT;
}

static inline uint32
sorted_depth(SortedNode node)
{
	return MAX_STACK_DEPTH - (node >> 32);
}

static inline uint32
sorted_frame(SortedNode node)
{
	return (uint32) node >> NODE_FRAME_SHIFT;
}

/* Each array has room for one more item, which any function may overwrite. */
typedef struct SortedTree
{
	uint32 count; /* of nodes, of which the root is the first */
	uint32 stacks;
	uint32 metrics;
	SortedNode *nodes;
	int64 **weights; /* [metric][stack] */
} SortedTree;

/* Has room for the nodes.  The caller allocates each metric's weights. */
extern SortedTree sorted_tree_create(uint32 count, uint32 stacks,
									 uint32 metrics);

/*
 * The same with an outline's nodes, of which the listed ones are stacks.  Check
 * the result with siblings_are_sorted().
 */
extern SortedTree sorted_tree_of_outline(const Outline *outline,
										 const uint32 *stacks, uint32 count,
										 uint32 metrics);

extern bool siblings_are_sorted(const SortedTree *tree);

/*
 * Adds the weights to the totals and magnitudes of a profile's metrics.  If
 * that raises no error, no sum of those weights overflows.
 */
extern void sorted_tree_count_weights(const SortedTree *tree, Profile *p);

/* Frees both, and returns their sum.  No weight may overflow. */
extern SortedTree sorted_tree_add(SortedTree *a, SortedTree *b);

/* Drops the stacks without weight, and the nodes that lead to no other. */
extern void sorted_tree_prune(SortedTree *tree);

/*
 * Numbers the frames that are in use consecutively, and sets *used to their
 * count.  Given an id for each frame, it returns those of the new numbers.
 */
extern uint32 *sorted_tree_renumber(SortedTree *tree, const uint32 *ids,
									uint32 frames, uint32 *used);

/*
 * Adds a tree to a profile without samples, given the profile's number for each
 * frame and metric, and frees it.  Its siblings need not be sorted.
 */
extern void sorted_tree_move(SortedTree *tree, Profile *into,
							 const uint32 *frames, const uint32 *metrics);

extern void sorted_tree_free(SortedTree *tree);

#endif
