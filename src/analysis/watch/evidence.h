/*
 * evidence.h
 *		What the stacks say of each rise, while causes are taken one at a time.
 *
 * The stacks of a cause are set aside.  Any other series then counts only with
 * the part of its rise that lies outside them.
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

typedef struct Doubts
{
	bool is_settled;  /* see settle() */
	bool is_closed;	  /* it has been named or rejected */
	double explained; /* the part of its rise in stacks that are set aside */

	/* These make it less certain, but not a worse explanation. */
	double slight_move; /* too small to tell from chance */
	double move_error;
} Doubts;

typedef struct Evidence
{
	Comparison *c;
	uint32 count;	/* of series */
	Doubts *doubts; /* by series */
	const double *concentrations;
	int side_count;
	const Stacks *sides[MAX_SIDES];
	bool *is_aside[MAX_SIDES]; /* by node */
} Evidence;

extern Evidence *evidence_begin(Comparison *c, const Stacks *sides[MAX_SIDES]);

/*
 * Takes what only moved out of the comparison's rise, and completes its error.
 * That takes long, and only ever weakens a rise, so it can wait until the
 * series is about to be chosen.
 */
extern void settle(Evidence *e, uint32 series);

extern void set_stacks_aside(Evidence *e, uint32 series);

/* Whether what is left of a rise is enough for a finding. */
extern bool is_certain(const Evidence *e, uint32 series);

/* Whether it is enough to take the blame for a relative's certain rise. */
extern bool is_plausible(const Evidence *e, uint32 series);

/* By series, its part of this one's stacks after the rise. */
extern const Portion *portions_within(const Evidence *e, uint32 series);

/* The mean of a series in the window. */
static inline double
weight_after(const Rise *rise)
{
	return rise->before + rise->size + rise->passing;
}

#endif
