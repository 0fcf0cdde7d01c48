/*
 * noise.h
 *		How much a weight varies by chance, and the t-test of profile_changes().
 *
 * Weights are sums of samples, so their variance grows with their mean.  The
 * variance divided by the mean is called the dispersion, and is taken to be the
 * same on both sides.  That lets a side of three rows, or of one host, borrow
 * its variance from the other.  docs/reference/changes.md gives an overview.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_NOISE_H
#define PROFILE_ANALYSIS_CHANGES_NOISE_H

#include "analysis/changes/observations.h"

typedef struct Noise
{
	double dispersion[2]; /* the variance of a side's mean, divided by it */
	double freedom;
} Noise;

/* The noise of every series; see producers.h.  The rows must suffice. */
extern Noise *estimate_noise(const Observations *o);

/* The two-sided p-value of the difference between the means a and b. */
extern double noise_p_value(const Noise *noise, double a, double b);

/* Half of that difference's 95% interval. */
extern double noise_margin(const Noise *noise, double a, double b);

/* The rise from the mean a at which the test's statistic reaches t. */
extern double noise_rise(const Noise *noise, double a, double t);

#endif
