/*
 * successors.h
 *		Finds the function that took over the cost of one that has vanished.
 *
 * A finding must not end, and be found anew, because its function was renamed
 * or inlined.
 */
#ifndef PROFILE_ANALYSIS_WATCH_SUCCESSORS_H
#define PROFILE_ANALYSIS_WATCH_SUCCESSORS_H

#include "analysis/watch/rises.h"
#include "analysis/watch/stacks.h"

/* Whether the function has lost nearly all its weight with this step. */
extern bool has_vanished(const Window *w, uint32 function);

/* The function that now has about the same stacks, or NOT_FOUND. */
extern uint32 find_successor(const Comparison *c, uint32 function,
							 const Stacks *before, const Stacks *after);

#endif
