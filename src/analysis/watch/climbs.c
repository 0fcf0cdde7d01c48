/*
 * climbs.c
 *		Measures a climb, in which each quarter of a window is above the last.
 */
#include "analysis/watch/window.h"

#include <math.h>

#include "analysis/changes/statistics.h"

/* The part of a climb by which each quarter must be above the one before. */
#define MIN_PART 0.125

/* A share with more than this part of its climb in one quarter has a step. */
#define MAX_PART 0.6

/* The part of an even climb's gain in a day that the last day must have. */
#define MIN_DAILY_PART 0.7

Window
climb_window(const History *h, const Calendar *calendar, Range periods)
{
	int quarter = length_of(periods) / 4;

	return (Window){h,
					calendar,
					periods,
					true,
					.before = {periods.first, periods.first + quarter},
					.after = {periods.end - quarter, periods.end}};
}

/* Hourly shares are filtered, since their windows end early enough for that. */
static const float *
values_of(Series *series)
{
	return series->is_share && series->calendar->hours == 1
			   ? filtered_values(series)
			   : series->values;
}

static int
copy_values(Series *series, Range range, double *copy)
{
	const float *values = values_of(series);

	for (int t = range.first; t < range.end; t++)
		copy[t - range.first] = values[t];
	return length_of(range);
}

/*
 * How much higher the last quarter is than the same hours of the day before, or
 * NAN if that is not known.
 */
static double
gain_in_a_day(const Window *w, Series *series)
{
	const float *values = values_of(series);
	double gains[MAX_WINDOW];
	int count = 0;

	for (int t = w->after.first; t < w->after.end; t++)
	{
		int then = w->calendar->periods.items[t].days_ago[0];

		if (then != NO_PERIOD &&
			(then >= series->first_seen || !series->is_share))
			gains[count++] = values[t] - values[then];
	}
	return 2 * count >= length_of(w->after) ? median(gains, count) : NAN;
}

Rise
measure_climb(const Window *w, Series *series)
{
	int quarter = length_of(w->before);
	double values[MAX_WINDOW];
	double levels[4];
	Rise rise = {0};

	copy_values(series, w->periods, values);
	for (int q = 0, first = 0; q < 4; q++, first += quarter)
		levels[q] = interquartile_mean(values + first, quarter);
	rise.baseline = levels[0];
	rise.size = levels[3] - levels[0];

	/* An interquartile mean has about 1.2 times the variance of a mean. */
	rise.error =
		sqrt(1.2 * sampling_variance(w, rise.baseline + rise.size / 2));
	rise.is_new = appeared_since(series, w->periods.first);

	/* A leak may begin with its function, but a new share is a step. */
	rise.has_shape = !rise.is_new || !series->is_share;
	for (int q = 1; q < 4; q++)
	{
		double gain = levels[q] - levels[q - 1];

		rise.has_shape &= gain >= MIN_PART * rise.size &&
						  (gain <= MAX_PART * rise.size || !series->is_share);
	}

	/* A part of a daily cycle climbs too, but no higher than the day before. */
	if (w->calendar->hours == 1 && rise.has_shape)
	{
		double gain = gain_in_a_day(w, series);

		if (isnan(gain))
			rise.has_shape = rise.size >= MIN_FIRST_GAIN * rise.baseline;
		else if (length_of(w->periods) <= 24 && gain < rise.size)
			rise = (Rise){levels[3] - gain, gain, .error = rise.error,
						  .has_shape = gain >= rise.size / 2,
						  .is_new = rise.is_new};
		else
			rise.has_shape =
				gain >= rise.size * MIN_DAILY_PART * 24 / length_of(w->periods);
	}

	/*
	 * The interquartile means would overlook that a function has just vanished.
	 */
	rise.has_shape &=
		series_mean(series, w->after) - series_mean(series, w->before) >=
			rise.size / 2 &&
		series->values[w->after.end - 1] > 0;
	rise.sustained = rise.size;
	return rise;
}

double
climb_error(const Window *w, Series *series)
{
	double values[MAX_WINDOW];
	int count = copy_values(series, w->periods, values);

	return neighbour_deviation(values, count) *
		   sqrt(3.0 / length_of(w->before));
}
