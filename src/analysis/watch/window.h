/*
 * window.h
 *		Estimates how much one series has risen in a window of periods.
 *
 * There are two models of a change.  A step (steps.c) is a level shift at the
 * start of the window; "after" is the window, and "before" the periods that
 * precede it.  A climb (climbs.c) is a trend throughout the window; "before" is
 * its first quarter, and "after" its last.  The manual calls a climb "creep" in
 * a share, and "growth" in a snapshot metric.
 *
 * Either gives a Rise, which divides the mean of "after" into baseline + size +
 * transient. rises.h decides whether it is significant.
 */
#ifndef PROFILE_ANALYSIS_WATCH_WINDOW_H
#define PROFILE_ANALYSIS_WATCH_WINDOW_H

#include "analysis/watch/history.h"

/* The most periods in a window. */
#define MAX_WINDOW 96

/*
 * If the daily cycle is unknown, a climb must gain this multiple of its
 * baseline.
 */
#define MIN_FIRST_GAIN 2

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
	double baseline;  /* the value expected now, had nothing changed */
	double size;	  /* the estimated change */
	double sustained; /* the part of the size that nearly all periods have */
	double transient; /* how much more spikes add to the mean of the window */
	double moved;	  /* the part of the baseline that other functions had */
	double error;	  /* the standard error of the size */
	bool has_shape;	  /* it fits the model, and is not the daily cycle */
	bool is_new;	  /* the series was absent until about now */

	/*
	 * The relative rise at these hours on earlier days, or NAN if the series is
	 * too young to tell.
	 */
	double cycle;
} Rise;

extern Window step_window(const History *h, const Calendar *calendar,
						  Range periods);
extern Window climb_window(const History *h, const Calendar *calendar,
						   Range periods);

/*
 * The standard error that these give does not allow for the series' past noise.
 */
extern Rise measure_step(const Window *w, Series *series);
extern Rise measure_climb(const Window *w, Series *series);

/*
 * The standard error, estimated from the series' past.  These are much slower.
 */
extern double step_error(const Window *w, Series *series);
extern double climb_error(const Window *w, Series *series);

/* The variance that sampling gives to the difference of the two levels. */
static inline double
sampling_variance(const Window *w, double share)
{
	return binomial_variance(w->calendar, share, w->before) +
		   binomial_variance(w->calendar, share, w->after);
}

#endif
