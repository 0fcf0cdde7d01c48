/*
 * statistics.h
 *		Welch's t-test, from running sums.
 */
#ifndef PROFILE_STATISTICS_H
#define PROFILE_STATISTICS_H

#include "base/base.h"

typedef struct Moments
{
	int64 count;
	double mean;
	double squares; /* the sum of squared deviations from the mean */
} Moments;

/* Adds one set of observations to another, without loss to cancellation. */
extern void moments_add(Moments *sum, Moments more);

typedef struct WelchTest
{
	double p_value; /* two-sided */
	double margin;	/* half the 95% interval of the difference of the means */
} WelchTest;

/* Each side needs two observations or more. */
extern WelchTest welch_test(Moments a, Moments b);

#endif
