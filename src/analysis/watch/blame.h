/*
 * blame.h
 *		Which of the callers and callees that share a rise is its cause.
 */
#ifndef PROFILE_ANALYSIS_WATCH_BLAME_H
#define PROFILE_ANALYSIS_WATCH_BLAME_H

#include "analysis/watch/evidence.h"

/* Finds a cause and sets it aside.  Returns its series, or NOT_FOUND. */
extern uint32 blame_next(Evidence *e);

/* The relative of a known cause that now explains its rise best. */
typedef struct Rival
{
	uint32 series; /* NOT_FOUND unless its rise is certain */

	/* Its score over the known one's; infinite if that has not risen. */
	double advantage;
	bool is_clearly_better; /* by more than sampling explains, however little */
} Rival;

extern Rival blame_rival(Evidence *e, uint32 series);

#endif
