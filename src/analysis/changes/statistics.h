/*
 * statistics.h
 *		Running sums, Student's distribution, Welch's t-test, and estimates
 *		that outliers hardly affect.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_STATISTICS_H
#define PROFILE_ANALYSIS_CHANGES_STATISTICS_H

#include "base/base.h"

typedef struct Moments
{
	int64 count;
	double mean;
	double squares; /* the sum of squared deviations from the mean */
} Moments;

/* Adds one set of observations to another, without loss to cancellation. */
extern void moments_add(Moments *sum, Moments more);

/* The same for a single observation. */
static inline void
moments_add_one(Moments *sum, double value)
{
	double step = value - sum->mean;

	sum->mean += step / (double) ++sum->count;
	sum->squares += step * (value - sum->mean);
}

/* The probability outside a 95% interval. */
#define INTERVAL_TAILS 0.05

/* Means closer than this, relatively, differ by rounding alone. */
#define ROUNDING 1e-12

/* The chance that Student's t is further from zero than this. */
extern double student_tails(double t, double freedom);

/* The inverse: the t that has these tails, which must be 0.05 or less. */
extern double student_critical(double tails, double freedom);

/*
 * The two-sided p-value of the difference of two means, and half its 95%
 * interval.  Each side needs two observations or more.
 */
extern double welch_p_value(Moments a, Moments b);
extern double welch_margin(Moments a, Moments b);

/* The standard deviation of normal values, over their median deviation. */
#define NORMAL_SCALE 1.4826

/* For qsort(). */
extern int compare_doubles(const void *a, const void *b);

/* The rest overwrite or reorder the values, and give 0 if there are none. */
extern double median(double *values, int count);
extern double interquartile_mean(double *values, int count);

/* The standard deviation around zero, which outliers enter only in part. */
extern double robust_deviation(double *values, int count);

/* The same around a trend, from the differences between neighbours. */
extern double neighbour_deviation(double *values, int count);

#endif
