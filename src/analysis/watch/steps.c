/*
 * steps.c
 *		Measures a step at the start of a window.
 *
 * The baseline is the mean of the hours just before the step, in which the
 * hosts and the code were most alike, plus a seasonal effect: how far the
 * series moved from those hours to the window's on each of the last seven days.
 * The size of the step is the mean of the residuals from that baseline.
 *
 * The estimates are trimmed means, not medians.  Means are additive, so the
 * noise that a function shares with its callee cancels when their rises are
 * compared.
 */
#include "analysis/watch/window.h"

#include <math.h>

#include "analysis/changes/statistics.h"

/* How many periods before a step estimate its level, and its noise. */
#define LEVEL_PERIODS 12
#define NOISE_PERIODS 120

/* The last periods before a step, which must still be low. */
#define LEAD 3

/* The relative standard error of the seasonal effect. */
#define CYCLE_ERROR 0.1

/* A series with less than this part of its present weight was absent. */
#define ABSENT 0.05

/* The means of the series over the same hours on an earlier day. */
typedef struct ReferenceDay
{
	int day; /* 0 is yesterday */
	double before;
	double after;
	double scale; /* from its level to today's */
} ReferenceDay;

Window
step_window(const History *h, const Calendar *calendar, Range periods)
{
	int length = Max(LEVEL_PERIODS, length_of(periods));
	Window w = {h, calendar, periods, .after = periods,
				.before = {Max(periods.first - length, 0), periods.first}};

	if (calendar->hours == 1)
	{
		int64 first = calendar->periods.items[periods.first].hour;
		int64 end = calendar->periods.items[periods.end - 1].hour + 1;

		w.yesterday =
			periods_within(calendar, first - 24, Min(end - 24, first));
		if (2 * length_of(w.yesterday) < length_of(periods))
			w.yesterday = (Range){0};
	}
	return w;
}

/* The mean of the same hours on an earlier day, or NAN if many are missing. */
static double
mean_on_day(Series *series, Range range, int day)
{
	const float *filtered = filtered_values(series);
	double sum = 0;
	int count = 0;

	for (int t = range.first; t < range.end; t++)
	{
		int then = series->calendar->periods.items[t].days_ago[day];

		if (then == NO_PERIOD)
			continue;
		if (appeared_since(series, then))
			return NAN;
		sum += filtered[then];
		count++;
	}
	return 3 * count >= 2 * length_of(range) ? sum / count : NAN;
}

/* The range, less the periods before the series began, as by a renaming. */
static Range
level_periods(const Window *w, const Series *series, Range range)
{
	if (series->first_seen > range.first &&
		series->first_seen + 1 < w->periods.first)
		range.first = series->first_seen + 1;
	return range;
}

/* With few profiles a window spans days, and must not be its own reference. */
static bool
overlaps_day(const Window *w, int day)
{
	for (int t = w->periods.first; t < w->periods.end; t++)
	{
		if (w->calendar->periods.items[t].days_ago[day] >= w->periods.first)
			return true;
	}
	return false;
}

/* A rise that lasts longer than a day is no part of a daily cycle. */
static bool
may_be_cycle(const Window *w)
{
	return w->calendar->hours == 1 && !overlaps_day(w, 0);
}

static int
find_references(const Window *w, Series *series, Range before, double level,
				ReferenceDay *days)
{
	int count = 0;

	for (int day = 0; w->calendar->hours == 1 && day < REFERENCE_DAYS; day++)
	{
		ReferenceDay r = {day, mean_on_day(series, before, day),
						  mean_on_day(series, w->periods, day), 1};

		/* This keeps the scale near 1 where both levels are mostly noise. */
		double pseudocount = 0.05 * r.after;

		if (isnan(r.before + r.after) || r.before + r.after < level / 8 ||
			overlaps_day(w, day))
			continue;
		if (series->is_share)
			pseudocount +=
				3 * sqrt(binomial_variance(w->calendar, r.before, before));
		if (r.before + pseudocount > 0)
			r.scale = (level + pseudocount) / (r.before + pseudocount);
		days[count++] = r;
	}
	return count;
}

/*
 * The seasonal effect: how far the series was above its level at this hour on
 * earlier days, as a trimmed mean.
 */
static double
seasonal_effect(Series *series, int t, const ReferenceDay *days, int day_count)
{
	double sum = 0;
	double least = INFINITY;
	double most = -INFINITY;
	int count = 0;

	for (int i = 0; i < day_count; i++)
	{
		int then = series->calendar->periods.items[t].days_ago[days[i].day];
		double effect;

		if (then == NO_PERIOD)
			continue;
		effect =
			(filtered_values(series)[then] - days[i].before) * days[i].scale;
		sum += effect;
		least = Min(least, effect);
		most = Max(most, effect);
		count++;
	}

	/* One day may have had a step of its own. */
	return count > 2 ? (sum - least - most) / (count - 2) : sum / Max(count, 1);
}

/* Computes Rise.cycle, less what sampling could explain. */
static double
cycle_of(const Window *w, const ReferenceDay *days, int count)
{
	double before = 0;
	double after = 0;
	double margin;

	if (count == 0)
		return may_be_cycle(w) ? NAN : 0;
	for (int i = 0; i < count; i++)
	{
		before += days[i].before / count;
		after += days[i].after / count;
	}
	margin = 3 * sqrt(sampling_variance(w, after) / count);
	return before > 0 ? Max(after - before - margin, 0) / before : 0;
}

/*
 * The residual that the first period, the last and most others reach.  It sorts
 * the residuals.
 */
static double
sustained_residual(double *residuals, int length)
{
	double ends = Min(residuals[0], residuals[length - 1]);

	qsort(residuals, length, sizeof(double), compare_doubles);
	return Min(ends, residuals[length < 8 ? 0 : length / 4]);
}

/* The mean of the residuals without spikes.  They must be sorted. */
static double
trimmed_residual(double *residuals, int length, double deviation)
{
	double limit = 2 * fabs(median(residuals, length)) + 3 * deviation;
	double sum = 0;
	int count = 0;

	for (; count < length && residuals[count] <= limit; count++)
		sum += residuals[count];
	return sum / Max(count, 1);
}

/*
 * A rise that only returns to an earlier height is the end of a dip, or a cycle
 * that was misjudged.  Without a release it may also be a weekend.
 */
static bool
is_recurrence(const Window *w, Series *series, Rise rise)
{
	int first = w->periods.first;
	double now = rise.baseline + rise.size;
	double last_week = mean_on_day(series, w->periods, REFERENCE_DAYS - 1);
	double day_before = series_mean(series, w->before);

	if (length_of(w->yesterday) > 0)
		day_before = filtered_mean(series, w->yesterday);
	if (now - day_before < rise.size / 3)
		return true;
	if (count_releases(w->calendar, (Range){first - 1, first + 1}) > 0)
		return false;

	/* On a first day, only a release tells a step from a cycle. */
	return (may_be_cycle(w) && length_of(w->yesterday) == 0) ||
		   fabs(now - last_week) < 0.4 * rise.size;
}

Rise
measure_step(const Window *w, Series *series)
{
	Range before = level_periods(w, series, w->before);
	int first = w->periods.first;
	int length = length_of(w->periods);
	int lead = Min(LEAD, length_of(before));
	double level = filtered_mean(series, before);
	ReferenceDay days[REFERENCE_DAYS] = {0};
	int day_count = find_references(w, series, before, level, days);
	double residuals[MAX_WINDOW] = {0};
	double early = 0;
	double seasonal = 0;
	Rise rise = {.cycle = cycle_of(w, days, day_count)};

	for (int t = first - lead; t < first; t++)
		early += filtered_values(series)[t] - level -
				 seasonal_effect(series, t, days, day_count);
	for (int i = 0; i < length; i++)
	{
		double expected = seasonal_effect(series, first + i, days, day_count);

		residuals[i] = series->values[first + i] - level - expected;
		seasonal += expected / length;
	}
	rise.baseline = Max(level + seasonal, 0);
	rise.sustained = sustained_residual(residuals, length);
	rise.size = trimmed_residual(
		residuals, length,
		series->is_share
			? sqrt(length *
				   binomial_variance(w->calendar, rise.baseline, w->periods))
			: 0);
	rise.transient =
		series_mean(series, w->periods) - rise.baseline - rise.size;
	rise.is_new = series->first_seen + 1 >= first || level < ABSENT * rise.size;
	rise.has_shape =
		early / lead < rise.size / 2 && !is_recurrence(w, series, rise);

	/* A seasonal fall counts only as far as yesterday confirms it. */
	if (seasonal < 0 && rise.size > 0 && length_of(w->yesterday) > 0)
	{
		double yesterday =
			days[0].day == 0 ? filtered_mean(series, w->yesterday) : level;
		double unconfirmed = Min(yesterday, level) - rise.baseline;

		rise.baseline += Max(unconfirmed, 0);
		rise.size -= Max(unconfirmed, 0);
	}

	if (series->is_share)
	{
		double share = rise.baseline + rise.size / 2;

		rise.error = (binomial_variance(w->calendar, share, before) +
					  binomial_variance(w->calendar, share, w->periods)) *
					 (1 + (day_count > 0 ? 1.0 / day_count : 0));
	}
	rise.error = sqrt(rise.error + pow(CYCLE_ERROR * seasonal, 2));
	return rise;
}

/*
 * The standard deviation of the steps that chance produces in these values: at
 * each position, the mean of the next `after` values minus that of the previous
 * `before`.
 */
static double
block_deviation(const double *values, int count, int before, int after)
{
	double sums[NOISE_PERIODS + 1] = {0};
	double steps[NOISE_PERIODS];
	int n = 0;

	for (int i = 0; i < count; i++)
		sums[i + 1] = sums[i] + values[i];
	for (int i = before; i + after <= count; i++)
		steps[n++] = (sums[i + after] - sums[i]) / after -
					 (sums[i] - sums[i - before]) / before;
	return robust_deviation(steps, n);
}

/*
 * Takes the greater of two estimates.  First differences give a precise one
 * that misses autocorrelation, and moving blocks give a rough one that includes
 * it.  If there are enough hours, the daily cycle is first removed by seasonal
 * differencing: each hour minus the same hour of the day before.
 */
double
step_error(const Window *w, Series *series)
{
	int first = w->periods.first;
	Range past =
		level_periods(w, series, (Range){Max(first - NOISE_PERIODS, 0), first});
	const float *filtered = filtered_values(series);
	int length = length_of(w->periods);
	int before = length_of(level_periods(w, series, w->before));
	int block = Min(length, 8);
	double values[NOISE_PERIODS];
	int count = 0;
	double factor; /* of the variance */
	double short_term;
	double long_term;

	for (int t = past.first; w->calendar->hours == 1 && t < past.end; t++)
	{
		int then = w->calendar->periods.items[t].days_ago[0];

		if (then >= past.first)
			values[count++] = filtered[t] - filtered[then];
	}
	factor = (1 + 24.0 / length_of(past)) / 2;
	if (count < 16)
	{
		for (count = 0; count < length_of(past); count++)
			values[count] = filtered[past.first + count];
		factor = 1;
	}
	long_term =
		block_deviation(values, count, Min(LEVEL_PERIODS, count / 2), block) *
		pow((double) block / length, 0.25);
	short_term =
		neighbour_deviation(values, count) * sqrt(1.0 / length + 1.0 / before);
	return Max(short_term, long_term) * sqrt(factor);
}
