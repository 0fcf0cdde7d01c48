/*
 * blame.h
 *		The functions that explain the rises of a comparison.
 *
 * Causes are taken one at a time.  The stacks of each are then set aside, and
 * another series only counts with the part of its rise that lies outside them.
 */
#ifndef PROFILE_ANALYSIS_WATCH_BLAME_H
#define PROFILE_ANALYSIS_WATCH_BLAME_H

#include "analysis/watch/moves.h"

typedef struct Blame Blame;

/* The stacks of the window's ranges of the same names. */
typedef struct Sides
{
	const Stacks *before;
	const Stacks *after;
	const Stacks *yesterday; /* NULL if that range is empty */
} Sides;

/* The search takes cost that only moved out of the comparison's rises. */
extern Blame *blame_begin(Comparison *c, Sides sides);

/* The caller or callee of a known cause that now explains its rise best. */
typedef struct Rival
{
	uint32 series; /* NOT_FOUND unless its rise is certain */
	double
		advantage; /* its score over the known one's; infinite without a rise */
} Rival;

extern Rival blame_rival(Blame *b, uint32 series);

/* Sets aside the stacks of a series, which need no other cause. */
extern void blame_set_aside(Blame *b, uint32 series);

/* Finds a cause and sets it aside.  Returns its series, or NOT_FOUND. */
extern uint32 blame_next(Blame *b);

#endif
