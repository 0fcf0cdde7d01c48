/*
 * blame.h
 *		The functions that explain the rises of a comparison.
 *
 * The sums say which functions rose and how certain that is, but not which
 * calls which.  For that, a merge from before the rise and one from after it
 * are read.  Causes are taken one at a time, and their stacks are set aside.
 */
#ifndef PROFILE_ANALYSIS_WATCH_BLAME_H
#define PROFILE_ANALYSIS_WATCH_BLAME_H

#include "analysis/watch/rises.h"
#include "storage/value.h"

typedef struct Blame Blame;

typedef struct Cause
{
	uint32 series;
	bool is_moved;		/* its cost only came from beside it */
	uint32 predecessor; /* if so, the function that it replaced, or NOT_FOUND */
} Cause;

extern Blame *blame_begin(const History *h, const Comparison *c,
						  const Value *merges[2]);

/* Sets aside the stacks of a series, which need no other cause. */
extern void blame_set_aside(Blame *b, uint32 series);

/* Finds a cause and sets it aside.  Returns false if no rise is left. */
extern bool blame_next(Blame *b, Cause *cause);

#endif
