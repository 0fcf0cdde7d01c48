/*
 * spread.h
 *		How the functions of a service moved together, and how much apart.
 *
 * When hosts are replaced, every function moves a little, and stays there.  No
 * function's own past shows how much, but the other functions do.
 */
#ifndef PROFILE_ANALYSIS_WATCH_SPREAD_H
#define PROFILE_ANALYSIS_WATCH_SPREAD_H

#include "base/base.h"

/* One function's ratio of after to before. */
typedef struct Vote
{
	double ratio; /* first, for compare_doubles() */
	double weight;
	double variance; /* of the ratio, as far as it is known already */
} Vote;

/* The ratio of a typical function, or 1 if there are too few.  It reorders. */
extern double typical_ratio(Vote *votes, uint32 count);

/*
 * The standard deviation around that ratio which the votes have beyond their
 * known variance, without those that really changed.  It errs on the high side,
 * the more so the fewer votes are precise, and if a spread is expected.  It is
 * NAN if there are too few votes.
 */
extern double spread_around(const Vote *votes, uint32 count, double typical,
							bool is_expected);

#endif
