/*
 * calendar.h
 *		The time axis of a history, and time series over it.
 *
 * A calendar lists the periods, either hours or days, that have profiles, in
 * order of time.  Periods without profiles are left out, so neighbours in the
 * list may be far apart; days_ago links an hour to the same hour of earlier
 * days.  A Range is a half-open interval of indexes in this list.
 *
 * Append the periods and call calendar_end().  Then, for each series, call
 * series_begin(), fill in its values, and call series_end().
 */
#ifndef PROFILE_ANALYSIS_WATCH_CALENDAR_H
#define PROFILE_ANALYSIS_WATCH_CALENDAR_H

#include "model/profile.h"

/* The earlier days with which an hour is compared. */
#define REFERENCE_DAYS 7

/* The half-width of the outlier filter's window, in periods. */
#define NEIGHBOURS 3

#define NO_PERIOD (-1)

typedef struct Range
{
	int first;
	int end;
} Range;

typedef struct FrameWeight
{
	uint32 frame;
	float self;
	float total;
} FrameWeight;

typedef struct CalendarPeriod
{
	int64 hour;	  /* its first hour, counted from 1970 */
	double whole; /* the metric's total over its profiles */
	double profiles;
	double samples;	  /* 0 if that is not known */
	StringId release; /* the release with the most weight */
	double release_weight;
	StringId new_release; /* one that the period before lacks, or NO_STRING */
	double unnamed; /* the sum of the totals of frames that are addresses */
	double mapped;	/* and of those that a source map has named */
	VECTOR(FrameWeight) weights; /* until they are turned into series */

	/* These are set by calendar_end(). */
	int days_ago[REFERENCE_DAYS]; /* the same hour, or NO_PERIOD */
	double inverse_samples;		  /* summed over the periods up to this one */
} CalendarPeriod;

typedef struct Calendar Calendar;

/* Its values are shares of the whole, or else means per profile. */
typedef struct Series
{
	const Calendar *calendar;
	bool is_share;
	float *values; /* by period */

	/* These are set by series_end(). */
	int first_seen;	 /* the first period in which it is not zero */
	double *sums;	 /* of the values before each period */
	float *filtered; /* see filtered_values() */
	bool is_filtered;
} Series;

struct Calendar
{
	int hours; /* in a period */
	VECTOR(CalendarPeriod) periods;
	Series **series; /* NULL for a negligible one */
	Series *whole;	 /* per profile */
};

extern void calendar_end(Calendar *calendar);

/* The periods that begin in these hours. */
extern Range periods_within(const Calendar *calendar, int64 first, int64 end);

/* How many releases began in these periods, which need not all exist. */
extern int count_releases(const Calendar *calendar, Range range);

/*
 * The sampling variance of the mean share over these periods: p(1 - p)/n in
 * each, for n samples.  It is 0 if the numbers of samples are unknown.
 */
extern double binomial_variance(const Calendar *calendar, double share,
								Range range);

/* A series of zeros. */
extern Series *series_begin(const Calendar *calendar, bool is_share);
extern void series_end(Series *series);

/* The weighted mean, which is the value that a merge of these periods shows. */
extern double merged_value(const Series *series, Range range);

/*
 * The values after a Hampel filter: one that is far from the median of the
 * seven periods around it is clipped.  This removes spikes and dips of up to
 * three periods, and keeps steps.  The result is cached.
 */
extern const float *filtered_values(Series *series);
extern double filtered_mean(Series *series, Range range);

static inline int
length_of(Range range)
{
	return range.end - range.first;
}

/*
 * Whether the series first appeared in this period or later.  One that is there
 * from the start of the history does not count.
 */
static inline bool
appeared_since(const Series *series, int period)
{
	return series->first_seen > 0 && series->first_seen >= period;
}

/* The unweighted mean of the raw values, in constant time. */
static inline double
series_mean(const Series *series, Range range)
{
	return (series->sums[range.end] - series->sums[range.first]) /
		   length_of(range);
}

#endif
