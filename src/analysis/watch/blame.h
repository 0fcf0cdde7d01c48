/*
 * blame.h
 *		Chooses the cause among the callers and callees that share a rise.
 *
 * The model is that of changes/causes.c: a cause multiplies the weight of its
 * stacks.  Each series gets a score, which is its squared change after a
 * variance-stabilizing transformation.  The cause scores higher than its
 * callers, which have unchanged stacks too, and than its callees, which lack
 * some of the changed ones.
 *
 * The search starts at the significant rise with the best score, and moves to
 * its best-scoring relative, or the deepest of several that tie.  If that is in
 * a library, the application's function above it may be named instead
 * (libraries.h).
 */
#ifndef PROFILE_ANALYSIS_WATCH_BLAME_H
#define PROFILE_ANALYSIS_WATCH_BLAME_H

#include "analysis/watch/evidence.h"

/*
 * Finds a cause and marks it as explained.  Returns its series, or NOT_FOUND.
 */
extern uint32 blame_next(Evidence *e);

/* The relative of a known cause that now explains its rise best. */
typedef struct Alternative
{
	uint32 series; /* NOT_FOUND unless its rise is significant */

	/* Its score over the known one's; infinite if that has not risen. */
	double score_ratio;
	bool is_clearly_better; /* by more than sampling explains, however little */
} Alternative;

extern Alternative blame_alternative(Evidence *e, uint32 series);

#endif
