/*
 * rises.h
 *		Which series are higher in a window of periods than they were before.
 *
 * docs/reference/watch.md describes the tests.
 */
#ifndef PROFILE_ANALYSIS_WATCH_RISES_H
#define PROFILE_ANALYSIS_WATCH_RISES_H

#include "analysis/watch/history.h"

/* The earlier days whose same hour is an hour's reference. */
#define REFERENCE_DAYS 5

typedef struct Window
{
	const History *history;
	const Timeline *line;
	int first; /* periods */
	int end;
	bool is_climb; /* it rises throughout, and is not a step at its start */
	bool has_release;
} Window;

typedef struct Rise
{
	double before;
	double size;
	double error; /* the standard error of the size */
	bool passes;
} Rise;

typedef struct Comparison
{
	Window window;
	Rise *rises;   /* by series */
	double drift;  /* after divided by before, for a typical function */
	double spread; /* by how much of their weight functions deviate from it */
} Comparison;

/* Tests every series.  Returns NULL if none has risen. */
extern Comparison *compare_window(Window window);

/* The period that begins at this hour, or -1. */
extern int period_at(const Timeline *line, int64 hour);

/*
 * The median of the same hour on the days before the hour `until`, or NAN if
 * there is none.
 */
extern double usual_value(const Timeline *line, const float *values, int t,
						  int64 until);

extern double mean_of(const float *values, int first, int end);

/* The variance of a mean share over these periods that counting causes. */
extern double counting_variance(const Timeline *line, double share, int first,
								int end);

#endif
