/*
 * rises.h
 *		Tests which series have risen significantly in a window.
 *
 * A rise is significant if it fits its model, is sustained, and reaches both a
 * minimum effect size and a critical z-score (its size over its standard
 * error).  The critical values are high because hundreds of series are tested
 * in many windows.
 *
 * The standard error is the greatest of three: the binomial error of sampling,
 * the historical error from the series' own past, and the cross-sectional error
 * from how other functions moved at the same time (dispersion.h).  The last
 * needs stacks, so evidence.h applies it later.
 */
#ifndef PROFILE_ANALYSIS_WATCH_RISES_H
#define PROFILE_ANALYSIS_WATCH_RISES_H

#include "analysis/watch/window.h"

typedef struct Comparison
{
	Window window;
	Rise *rises;		 /* by series */
	double common_ratio; /* after divided by before, for a typical function */
	double dispersion;	 /* the relative scatter of self weights */
	double cycle;		 /* the greatest of any function, as in Rise */
} Comparison;

/* Measures every series. */
extern Comparison *measure_window(const Window *w);

/*
 * Like measure_window(), but returns NULL if no rise is significant, which it
 * usually finds without measuring every series.
 */
extern Comparison *compare_window(Window window);

/*
 * The standard error of a rise, estimated from the dispersion of the series
 * that are not related to it.  A total made of many small leaves varies less
 * than one made of a large leaf, so this needs the result of
 * concentrations_of().
 */
extern double cross_sectional_error(const Comparison *c, uint32 series,
									const bool *is_related,
									const double *concentrations);

/*
 * The size of a rise, less what the common ratio or an unknown cycle explains.
 */
extern double net_size(const Comparison *c, const Rise *rise);

/* Whether a rise is more than a spike. */
static inline bool
is_sustained(const Rise *rise)
{
	return rise->sustained >=
		   Max(rise->size / 3, rise->size / 2 - rise->error / 2);
}

extern bool is_significant(const Comparison *c, const Rise *rise);

#endif
