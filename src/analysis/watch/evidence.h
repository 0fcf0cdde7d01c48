/*
 * evidence.h
 *		Adjusts the rises of a window by what its stacks show.
 *
 * Causes are chosen one at a time (blame.h), as in forward selection.  The
 * stacks of each are then marked as explained, and every other series keeps
 * only the part of its rise that lies outside them.  Evidence is the state of
 * this process for one window.  It changes the rises of its Comparison in
 * place.
 */
#ifndef PROFILE_ANALYSIS_WATCH_EVIDENCE_H
#define PROFILE_ANALYSIS_WATCH_EVIDENCE_H

#include "analysis/watch/rises.h"
#include "analysis/watch/stacks.h"

/* The stacks of the window's ranges of the same names. */
typedef enum Side
{
	AFTER,
	BEFORE,
	YESTERDAY, /* which may be missing */
	MAX_SIDES
} Side;

/* What is known of one series so far. */
typedef struct Assessment
{
	bool is_adjusted; /* see adjust_rise() */
	bool is_closed;	  /* it has been named or rejected */
	double explained; /* the part of its rise in explained stacks */

	/* These count against its significance, but not against its score. */
	double slight_move; /* too small to tell from chance */
	double move_error;
} Assessment;

typedef struct Evidence
{
	Comparison *c;
	uint32 count;			 /* of series */
	Assessment *assessments; /* by series */
	const double *concentrations;
	int side_count;
	const Stacks *sides[MAX_SIDES];
	bool *is_explained[MAX_SIDES]; /* by node */
} Evidence;

extern Evidence *evidence_begin(Comparison *c, const Stacks *sides[MAX_SIDES]);

/*
 * Subtracts from a rise the cost that only moved, and applies the
 * cross-sectional error.  This is slow and can only weaken a rise, so it is put
 * off until the series is about to be chosen.  A second call does nothing.
 */
extern void adjust_rise(Evidence *e, uint32 series);

/* Marks the stacks of a cause as explained, on all sides. */
extern void mark_explained(Evidence *e, uint32 series);

/* Whether the unexplained part of a rise is enough for a finding. */
extern bool remains_significant(const Evidence *e, uint32 series);

/* A weaker test: whether it may be the cause of a relative's rise. */
extern bool is_plausible(const Evidence *e, uint32 series);

/* By series, its part of this one's stacks after the rise. */
extern const Portion *portions_within(const Evidence *e, uint32 series);

/* The mean of a series in the window. */
static inline double
weight_after(const Rise *rise)
{
	return rise->baseline + rise->size + rise->transient;
}

#endif
