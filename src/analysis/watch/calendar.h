/*
 * calendar.h
 *		The hours or days that have profiles, and series of values over them.
 *
 * Periods are numbered in order of time.  A range of them is given by its first
 * period and by the one after its last.
 */
#ifndef PROFILE_ANALYSIS_WATCH_CALENDAR_H
#define PROFILE_ANALYSIS_WATCH_CALENDAR_H

#include "model/profile.h"

/* The earlier days with which an hour is compared. */
#define REFERENCE_DAYS 7

/* The periods on each side of one whose median says what is normal for it. */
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

typedef struct Period
{
	int64 hour; /* its first, counted from 1970 */
	double whole;
	double profiles;
	double samples;	  /* 0 if that is not known */
	StringId release; /* that of its heaviest sum */
	double release_weight;
	StringId new_release; /* one that the period before lacks, or NO_STRING */
	double unnamed; /* the sum of the totals of frames that are addresses */
	double mapped;	/* and of those that a source map has named */
	VECTOR(FrameWeight) weights; /* until they are turned into series */

	/* These are set by calendar_end(). */
	int days_ago[REFERENCE_DAYS]; /* the same hour, or NO_PERIOD */
	double inverse_samples;		  /* summed over the periods up to this one */
} Period;

typedef struct Calendar Calendar;

/* Its values are shares of the whole, or else means per profile. */
typedef struct Series
{
	const Calendar *calendar;
	bool is_share;
	float *values; /* by period */

	/* These are set by series_end(). */
	int born;	  /* the first period in which it is not zero */
	double *sums; /* of the values before each period */
	float *calm;  /* see calm_values() */
	bool has_calm;
} Series;

struct Calendar
{
	int hours; /* in a period */
	VECTOR(Period) periods;
	Series **series; /* NULL for a negligible one */
	Series *whole;	 /* per profile */
};

extern void calendar_end(Calendar *calendar);

/* The periods that begin in these hours. */
extern Range periods_within(const Calendar *calendar, int64 first, int64 end);

/* How many releases began in these periods, which need not all exist. */
extern int count_releases(const Calendar *calendar, Range range);

/* The variance of a mean share over these periods that sampling causes. */
extern double counting_variance(const Calendar *calendar, double share,
								Range range);

/* A series of zeros. */
extern Series *series_begin(const Calendar *calendar, bool is_share);
extern void series_end(Series *series);

/* The value in a merge of these periods, where busy ones count for more. */
extern double merged_value(const Series *series, Range range);

/*
 * The values with spikes and dips of up to three periods cut off.  Steps stay.
 * Each depends on the three periods after it.
 */
extern const float *calm_values(Series *series);
extern double calm_mean(Series *series, Range range);

static inline int
length_of(Range range)
{
	return range.end - range.first;
}

/* Whether it began in this period or a later one, and not with the history. */
static inline bool
is_born_since(const Series *series, int period)
{
	return series->born > 0 && series->born >= period;
}

static inline double
series_mean(const Series *series, Range range)
{
	return (series->sums[range.end] - series->sums[range.first]) /
		   length_of(range);
}

#endif
