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
	Tree tree;			   /* its frames are the numbers of functions */
	VECTOR(Path) nodes;

	/* By function, how often it is on the path to the cursor. */
	VECTOR(uint32) on_path;
	uint32 cursor;
} Paths;

extern Paths *paths_create(MemoryContext parent);

/* The node for a call of this function, added if it is new. */
extern uint32 paths_call(Paths *paths, uint32 caller, uint32 function);

/*
 * Adds other paths, whose functions are renumbered as each side's array says.
 */
extern void paths_add(Paths *paths, const Paths *more, const uint32 *before,
					  const uint32 *after);

/*
 * Returns the paths unchanged if they are within their size limit.  Otherwise
 * it frees them, and returns a copy in which the lightest paths are merged into
 * their callers.  The weights of each side are sums over the given number of
 * rows.
 */
extern Paths *paths_prune(Paths *paths, MemoryContext parent,
						  const int64 *rows);

#endif
