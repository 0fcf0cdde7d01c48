/*
 * moves.h
 *		How much of a rise is cost that only moved to its function.
 *
 * A renaming, a new helper and an inlined one have this in common: if the
 * functions that came or went are left out of all stacks, nothing has changed.
 * Both main;old;parse and main;new;parse become main;parse, and the own code of
 * old and of new becomes main's.  So we find the calls that pass through the
 * risen function in such stacks, and see how much less the other stacks with
 * those calls now weigh.
 *
 * Unlike the matching of changes/renamings.h, this needs no partner of the same
 * weight, so it also covers a function that was split, or renamed and slowed.
 */
#ifndef PROFILE_ANALYSIS_WATCH_MOVES_H
#define PROFILE_ANALYSIS_WATCH_MOVES_H

#include "analysis/watch/rises.h"
#include "analysis/watch/stacks.h"

/* The same code may cost this much more or less in another function. */
#define MOVING_ERROR 0.07

typedef struct Move
{
	double size;
	double error;
	double before;		/* the series' earlier weight, plus the move */
	uint32 predecessor; /* a function that is gone and had most of it, or
						 * NOT_FOUND */
} Move;

/*
 * Whether cost has probably moved to a series: its name is new or may have
 * passed to other code, or it is a self weight that had days to gather callees.
 */
extern bool move_is_likely(const Comparison *c, uint32 series);

/*
 * The marked nodes of `after`, if any, have a cause of their own.  Their weight
 * would hide what the other stacks have lost.
 */
extern Move measure_move(const Comparison *c, uint32 series,
						 const Stacks *before, const Stacks *after,
						 const bool *is_explained);

#endif
