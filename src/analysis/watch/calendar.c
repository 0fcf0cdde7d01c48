/*
 * calendar.c
 *		The time axis of a history, and time series over it.
 */
#include "analysis/watch/calendar.h"

#include <math.h>

#include "analysis/changes/statistics.h"

/*
 * An outlier is more than this many standard deviations from the local median.
 */
#define OUTLIER_DEVIATIONS 3

/* It also differs from that median by more than this fraction. */
#define OUTLIER_RATIO 0.1

/* The first period that begins at this hour or later. */
static int
period_from(const Calendar *calendar, int64 hour)
{
	int low = 0;
	int high = (int) calendar->periods.count;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (calendar->periods.items[middle].hour < hour)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

Range
periods_within(const Calendar *calendar, int64 first, int64 end)
{
	return (Range){period_from(calendar, first), period_from(calendar, end)};
}

void
calendar_end(Calendar *calendar)
{
	double inverses = 0;

	for (uint32 t = 0; t < calendar->periods.count; t++)
	{
		CalendarPeriod *period = &calendar->periods.items[t];

		if (period->samples > 0)
			inverses += 1 / period->samples;
		period->inverse_samples = inverses;
		for (int64 day = 0; day < REFERENCE_DAYS; day++)
		{
			int64 hour = period->hour - 24 * (day + 1);
			Range same = periods_within(calendar, hour, hour + 1);

			period->days_ago[day] =
				length_of(same) > 0 ? same.first : NO_PERIOD;
		}
	}
}

int
count_releases(const Calendar *calendar, Range range)
{
	int end = Min(range.end, (int) calendar->periods.count);
	int count = 0;

	for (int t = Max(range.first, 0); t < end; t++)
		count += calendar->periods.items[t].new_release != NO_STRING;
	return count;
}

double
binomial_variance(const Calendar *calendar, double share, Range range)
{
	const CalendarPeriod *periods = calendar->periods.items;
	double length = length_of(range);
	double inverses = periods[range.end - 1].inverse_samples;

	if (range.first > 0)
		inverses -= periods[range.first - 1].inverse_samples;
	return Max(share * (1 - share), 0) * inverses / (length * length);
}

Series *
series_begin(const Calendar *calendar, bool is_share)
{
	Series *series = new_array(Series, 1);

	*series =
		(Series){calendar, is_share, new_array(float, calendar->periods.count)};
	return series;
}

void
series_end(Series *series)
{
	int count = (int) series->calendar->periods.count;

	while (series->first_seen < count &&
		   series->values[series->first_seen] == 0)
		series->first_seen++;
	series->filtered = new_array(float, count);
	series->sums = new_array(double, count + 1);
	for (int t = 0; t < count; t++)
		series->sums[t + 1] = series->sums[t] + series->values[t];
}

double
merged_value(const Series *series, Range range)
{
	double sum = 0;
	double divisors = 0;

	for (int t = range.first; t < range.end; t++)
	{
		const CalendarPeriod *period = &series->calendar->periods.items[t];
		double divisor = series->is_share ? period->whole : period->profiles;

		sum += series->values[t] * divisor;
		divisors += divisor;
	}
	return divisors > 0 ? sum / divisors : 0;
}

/* How far a value may be from this one, given a number of standard errors. */
static double
tolerance_around(const Series *series, int t, double value, double errors)
{
	double variance =
		series->is_share
			? binomial_variance(series->calendar, value, (Range){t, t + 1})
			: 0;

	return Max(OUTLIER_RATIO * value, errors * sqrt(variance));
}

/* Whether a value is near the local median.  This shortcut needs no sorting. */
static bool
is_near_median(const Series *series, int t, Range around)
{
	double value = series->values[t];
	double tolerance =
		tolerance_around(series, t, value, OUTLIER_DEVIATIONS - 1);
	int above = 0;
	int below = 0;

	for (int i = around.first; i < around.end; i++)
	{
		above += series->values[i] > value + tolerance;
		below += series->values[i] < value - tolerance;
	}
	return 2 * Max(above, below) < length_of(around);
}

static float
filtered_value(const Series *series, int t)
{
	int first = Max(t - NEIGHBOURS, 0);
	int end = Min(t + NEIGHBOURS + 1, (int) series->calendar->periods.count);
	double around[2 * NEIGHBOURS + 1];
	int count = 0;
	double center;
	double tolerance;

	if (series->sums[first] == series->sums[end] ||
		is_near_median(series, t, (Range){first, end}))
		return series->values[t];
	for (int i = first; i < end; i++)
		around[count++] = series->values[i];
	center = median(around, count);
	tolerance = tolerance_around(series, t, center, OUTLIER_DEVIATIONS);
	if (fabs(series->values[t] - center) <= tolerance)
		return series->values[t];

	/*
	 * Estimate the noise from the differences between neighbours.  A spike of
	 * any length makes only two of them large, so it hardly moves their median.
	 */
	for (int i = 0; i + 1 < count; i++)
		around[i] =
			fabsf(series->values[first + i + 1] - series->values[first + i]);
	tolerance = Max(tolerance, OUTLIER_DEVIATIONS * NORMAL_SCALE / M_SQRT2 *
								   median(around, count - 1));
	return (float) Max(Min(series->values[t], center + tolerance),
					   center - tolerance);
}

const float *
filtered_values(Series *series)
{
	if (!series->is_filtered)
	{
		CHECK_FOR_INTERRUPTS();
		for (int t = 0; t < (int) series->calendar->periods.count; t++)
			series->filtered[t] = filtered_value(series, t);
		series->is_filtered = true;
	}
	return series->filtered;
}

double
filtered_mean(Series *series, Range range)
{
	const float *filtered = filtered_values(series);
	double sum = 0;

	for (int t = range.first; t < range.end; t++)
		sum += filtered[t];
	return sum / length_of(range);
}
