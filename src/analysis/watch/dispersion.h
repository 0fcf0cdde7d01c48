/*
 * dispersion.h
 *		Estimates the change that functions share, and their scatter around it.
 *
 * When hosts are replaced, every function's share moves a little, and stays
 * there.  A function's own past does not show how much, but the other functions
 * do.
 *
 * This is the random-effects model of meta-analysis.  Each function gives an
 * estimate of the ratio of after to before, with a known sampling variance.
 * Their weighted median is the common ratio.  The dispersion is the standard
 * deviation between functions that sampling does not explain, often written
 * tau.
 */
#ifndef PROFILE_ANALYSIS_WATCH_DISPERSION_H
#define PROFILE_ANALYSIS_WATCH_DISPERSION_H

#include "base/base.h"

/* One function's ratio of after to before. */
typedef struct RatioEstimate
{
	double ratio; /* first, for compare_doubles() */
	double weight;
	double variance; /* of the ratio, as far as it is known already */
} RatioEstimate;

/* The weighted median, or 1 if there are too few estimates.  It sorts them. */
extern double median_ratio(RatioEstimate *estimates, uint32 count);

/*
 * The dispersion around the typical ratio, or NAN if there are too few
 * estimates.  Outliers are taken for real changes and left out.  To be
 * conservative, the variance is raised by up to one of its standard errors, and
 * by one more if dispersion is expected, as at a release.
 */
extern double dispersion_around(const RatioEstimate *estimates, uint32 count,
								double typical, bool is_expected);

#endif
