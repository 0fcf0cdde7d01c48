/*
 * window.h
 *		The latest periods, and by how much one series has risen in them.
 *
 * A rise is a step at the start of the window (steps.c), or a climb throughout
 * it (climbs.c).  docs/reference/watch.md describes both.
 */
#ifndef PROFILE_ANALYSIS_WATCH_WINDOW_H
#define PROFILE_ANALYSIS_WATCH_WINDOW_H

#include "analysis/watch/history.h"

/* The most periods in a window. */
#define MAX_WINDOW 96

/* How many times its weight a climb must gain, if its cycle is not known. */
#define LEAST_FIRST_GAIN 2

typedef struct Window
{
	const History *history;
	const Calendar *calendar;
	Range periods;
	bool is_climb;

	/* The periods whose levels are compared. */
	Range before;
	Range after;
	Range yesterday; /* for a step, the same hours a day earlier; or empty */
} Window;

typedef struct Rise
{
	double before; /* what it would be now, had nothing changed */
	double size;
	double lasting; /* the part of the size that nearly all periods have */
	double passing; /* how much more spikes add to the mean of the window */
	double moved;	/* the part of `before` that other functions had */
	double error;	/* the standard error of the size */
	bool has_shape; /* it begins with the window, and is no cycle */
	bool is_new;	/* the series was absent until about now */

	/*
	 * By how much of its weight it rose at these hours on earlier days, or NAN
	 * if it is too young to tell.
	 */
	double cycle;
} Rise;

extern Window step_window(const History *h, const Calendar *calendar,
						  Range periods);
extern Window climb_window(const History *h, const Calendar *calendar,
						   Range periods);

/* The error that these give is that of sampling alone. */
extern Rise measure_step(const Window *w, Series *series);
extern Rise measure_climb(const Window *w, Series *series);

/* The standard error by the series' own past.  These take much longer. */
extern double step_error(const Window *w, Series *series);
extern double climb_error(const Window *w, Series *series);

/* The variance that sampling gives to the difference of the two levels. */
static inline double
sampling_variance(const Window *w, double share)
{
	return counting_variance(w->calendar, share, w->before) +
		   counting_variance(w->calendar, share, w->after);
}

#endif
