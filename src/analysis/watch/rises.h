/*
 * rises.h
 *		Which series have risen in a window by more than chance.
 *
 * docs/reference/watch.md describes the tests.
 */
#ifndef PROFILE_ANALYSIS_WATCH_RISES_H
#define PROFILE_ANALYSIS_WATCH_RISES_H

#include "analysis/watch/window.h"

typedef struct Comparison
{
	Window window;
	Rise *rises;   /* by series */
	double drift;  /* after divided by before, for a typical function */
	double spread; /* by how much of their self weights functions stray */
	double cycle;  /* the greatest of any function, as in Rise */
} Comparison;

/* Measures every series. */
extern Comparison *measure_window(const Window *w);

/* The same, but it is quick and returns NULL if none has risen. */

extern Comparison *compare_window(Window window);

/*
 * The standard deviation that replacing hosts gives to a rise, judged by the
 * series that are not marked as its relatives.  A total of many small leaves
 * strays less than one of a large leaf, so this needs each function's
 * concentration: the sum of the squared parts that its leaves have of it.
 */
extern double error_by_others(const Comparison *c, uint32 series,
							  const bool *is_related,
							  const double *concentrations);

/* The part of a rise that neither the drift nor an unknown cycle explains. */
extern double own_size(const Comparison *c, const Rise *rise);

/* Whether a rise is more than a spike. */
static inline bool
lasts(const Rise *rise)
{
	return rise->lasting >=
		   Max(rise->size / 3, rise->size / 2 - rise->error / 2);
}

/* Whether a rise is large and certain enough for a finding. */
extern bool stands_out(const Comparison *c, const Rise *rise);

#endif
