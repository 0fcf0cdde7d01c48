/*
 * tree.h
 *		A prefix tree of stacks.
 *
 * A node stands for the stack from the root to it; node 0, the root, is the
 * empty stack.  A parent always has a smaller number than its children, so a
 * forward loop visits callers first and a backward loop sums subtrees.  No
 * walk needs recursion.
 */
#ifndef PROFILE_TREE_H
#define PROFILE_TREE_H

#include "base/intern.h"

#define ROOT 0

typedef struct TreeNode
{
	uint32 parent;
	uint32 frame;
	uint32 depth;
	uint32 first_child; /* ROOT if there is none */
} TreeNode;

/*
 * Most nodes have one child, so the first is kept in the node and only the
 * others are hashed.  Following a known stack then reads memory in order.
 */
typedef struct Tree
{
	VECTOR(TreeNode) nodes;
	IdMap later_children;

	/*
	 * So many nodes came at once, and are not hashed yet.  Most such trees are
	 * only read, and never need it.
	 */
	uint32 unhashed;
} Tree;

/* Makes a tree of the root alone. */
extern void tree_init(Tree *tree);

/* Hashes those nodes, which must precede any use of later_children. */
extern void tree_hash_rest(Tree *tree);

extern uint32 tree_other_child(Tree *tree, uint32 parent, uint32 frame);

/* The parent's child for this frame, added if it is new. */
static inline uint32
tree_child(Tree *tree, uint32 parent, uint32 frame)
{
	uint32 first = tree->nodes.items[parent].first_child;

	if (first != ROOT && tree->nodes.items[first].frame == frame)
		return first;
	return tree_other_child(tree, parent, frame);
}

/* Whether there is such a node, and it is the parent's child for this frame. */
static inline bool
tree_is_child(const Tree *tree, uint32 node, uint32 parent, uint32 frame)
{
	return node < tree->nodes.count &&
		   tree->nodes.items[node].parent == parent &&
		   tree->nodes.items[node].frame == frame;
}

/* Extends marks on nodes to all their ancestors, and always marks the root. */
extern void tree_mark_ancestors(const Tree *tree, bool *marked);

/*
 * Lists the marked nodes depth-first, with siblings in the given order.  The
 * marks must include all ancestors; NULL marks every node.
 */
extern uint32 *tree_depth_first(const Tree *tree, const bool *marked,
								IdComparator compare_siblings, const void *arg,
								uint32 *count);

/* Writes a stack's frames, root first, and returns how many there are. */
extern uint32 tree_path(const Tree *tree, uint32 node, uint32 *frames);

#endif
