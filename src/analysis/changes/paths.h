/*
 * paths.h
 *		The stacks of two groups of rows, as functions, summed in bounded space.
 *
 * The tree has two uses.  It turns a row's stacks into each function's total,
 * in time proportional to the row's nodes.  And its sums show where in the
 * program a change lies, which the functions' own sums cannot.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_PATHS_H
#define PROFILE_ANALYSIS_CHANGES_PATHS_H

#include "model/tree.h"

typedef struct Path
{
	double weight[2]; /* by side, of the stacks that end here */
	bool outermost;	  /* its function is not among its callers */

	/* Zero between rows. */
	uint32 waiting; /* stacks and callees of the row not yet summed */
	int64 row_total;
} Path;

typedef struct Paths
{
	MemoryContext context; /* holds all of this */
	struct path_hash *table;

	/* By node.  The tree's frames are functions, and it has no first_child. */
	VECTOR(TreeNode) tree;
	VECTOR(Path) nodes;
	VECTOR(uint32) hashes;

	/* By function, how often it is on the path to the cursor. */
	VECTOR(uint32) on_path;
	uint32 cursor;
} Paths;

extern Paths *paths_create(MemoryContext parent);

/* The node for a call of this function, added if it is new. */
extern uint32 paths_call(Paths *paths, uint32 caller, uint32 function);

/* A node of a tree that is to be added.  The first stands for the root. */
typedef struct PathCall
{
	uint32 caller; /* an earlier one */
	uint32 function;
	bool outermost;

	/* These are set when it is added. */
	uint16 depth;
	uint32 node;
} PathCall;

/* Sets the node of each call.  It is much faster than paths_call() for each. */
extern void paths_follow(Paths *paths, PathCall *calls, uint32 count);

/*
 * Adds other paths, whose functions are renumbered as each side's array says.
 */
extern void paths_add(Paths *paths, const Paths *more, const uint32 *before,
					  const uint32 *after);

/*
 * If the paths exceed their size limit, merges the lightest into their callers,
 * renumbers the others, and returns true.  The weights of each side are sums
 * over the given number of rows.
 */
extern bool paths_prune(Paths *paths, const int64 *rows);

#endif
