/*
 * statistics.h
 *		Welch's t-test, from running sums.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_STATISTICS_H
#define PROFILE_ANALYSIS_CHANGES_STATISTICS_H

#include "base/base.h"

typedef struct Moments
{
	int64 count;
	double mean;
	double squares; /* the sum of squared deviations from the mean */
} Moments;

/* Adds one set of observations to another, without loss to cancellation. */
extern void moments_add(Moments *sum, Moments more);

/* The same for a single observation. */
static inline void
moments_add_one(Moments *sum, double value)
{
	double step = value - sum->mean;

	sum->mean += step / (double) ++sum->count;
	sum->squares += step * (value - sum->mean);
}

/*
 * The two-sided p-value of the difference of two means, and half its 95%
 * interval.  Each side needs two observations or more.
 */
extern double welch_p_value(Moments a, Moments b);
extern double welch_margin(Moments a, Moments b);

#endif
