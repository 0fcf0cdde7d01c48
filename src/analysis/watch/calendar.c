/*
 * calendar.c
 *		The hours or days that have profiles, and series of values over them.
 */
#include "analysis/watch/calendar.h"

#include <math.h>

#include "analysis/changes/statistics.h"

/* A value is no spike within so many deviations of its neighbours' median. */
#define CALM_DEVIATIONS 3

/* Nor is it one within this fraction of that median. */
#define CALM_RATIO 0.1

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
		Period *period = &calendar->periods.items[t];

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
counting_variance(const Calendar *calendar, double share, Range range)
{
	const Period *periods = calendar->periods.items;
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

	while (series->born < count && series->values[series->born] == 0)
		series->born++;
	series->calm = new_array(float, count);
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
		const Period *period = &series->calendar->periods.items[t];
		double divisor = series->is_share ? period->whole : period->profiles;

		sum += series->values[t] * divisor;
		divisors += divisor;
	}
	return divisors > 0 ? sum / divisors : 0;
}

/* How far a value may be from this one, by so many errors of sampling. */
static double
room_around(const Series *series, int t, double value, double errors)
{
	double variance =
		series->is_share
			? counting_variance(series->calendar, value, (Range){t, t + 1})
			: 0;

	return Max(CALM_RATIO * value, errors * sqrt(variance));
}

/* Whether it is near its neighbours' median, found without sorting. */
static bool
is_ordinary(const Series *series, int t, Range around)
{
	double value = series->values[t];
	double room = room_around(series, t, value, CALM_DEVIATIONS - 1);
	int above = 0;
	int below = 0;

	for (int i = around.first; i < around.end; i++)
	{
		above += series->values[i] > value + room;
		below += series->values[i] < value - room;
	}
	return 2 * Max(above, below) < length_of(around);
}

static float
calm_value(const Series *series, int t)
{
	int first = Max(t - NEIGHBOURS, 0);
	int end = Min(t + NEIGHBOURS + 1, (int) series->calendar->periods.count);
	double around[2 * NEIGHBOURS + 1];
	int count = 0;
	double normal;
	double room;

	if (series->sums[first] == series->sums[end] ||
		is_ordinary(series, t, (Range){first, end}))
		return series->values[t];
	for (int i = first; i < end; i++)
		around[count++] = series->values[i];
	normal = median(around, count);
	room = room_around(series, t, normal, CALM_DEVIATIONS);
	if (fabs(series->values[t] - normal) <= room)
		return series->values[t];

	/*
	 * Estimate the noise from the differences between neighbours.  A spike of
	 * any length makes only two of them large, so it hardly moves their median.
	 */
	for (int i = 0; i + 1 < count; i++)
		around[i] =
			fabsf(series->values[first + i + 1] - series->values[first + i]);
	room = Max(room, CALM_DEVIATIONS * NORMAL_SCALE / M_SQRT2 *
						 median(around, count - 1));
	return (float) Max(Min(series->values[t], normal + room), normal - room);
}

const float *
calm_values(Series *series)
{
	if (!series->has_calm)
	{
		CHECK_FOR_INTERRUPTS();
		for (int t = 0; t < (int) series->calendar->periods.count; t++)
			series->calm[t] = calm_value(series, t);
		series->has_calm = true;
	}
	return series->calm;
}

double
calm_mean(Series *series, Range range)
{
	const float *calm = calm_values(series);
	double sum = 0;

	for (int t = range.first; t < range.end; t++)
		sum += calm[t];
	return sum / length_of(range);
}
