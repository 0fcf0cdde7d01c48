/*
 * steps.c
 *		Measures a step at the start of a window.
 *
 * The level before the step comes from the hours just before it, in which the
 * hosts and the code were most alike.  Earlier days only say how the series
 * usually goes on from those hours, so their own levels do not matter.
 *
 * The estimates are means, of values from which outliers were cut.  So the
 * noise that a function shares with its callee cancels when their rises are
 * compared, which it would not with medians.
 */
#include "analysis/watch/window.h"

#include <math.h>

#include "analysis/changes/statistics.h"

/* The periods before a step that give its level, and that give its noise. */
#define LEVEL_PERIODS 12
#define NOISE_PERIODS 120

/* The last periods before a step, which must still be low. */
#define LEAD 3

/* The fraction of a daily cycle by which it may differ from earlier days'. */
#define CYCLE_ERROR 0.1

/* A series with less than this part of its present weight was absent. */
#define ABSENT 0.05

/* An earlier day. */
typedef struct Reference
{
	int day; /* 0 is yesterday */
	double before;
	double after;
	double scale; /* from its level to today's */
} Reference;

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
	const float *calm = calm_values(series);
	double sum = 0;
	int count = 0;

	for (int t = range.first; t < range.end; t++)
	{
		int then = series->calendar->periods.items[t].days_ago[day];

		if (then == NO_PERIOD)
			continue;
		if (is_born_since(series, then))
			return NAN;
		sum += calm[then];
		count++;
	}
	return 3 * count >= 2 * length_of(range) ? sum / count : NAN;
}

/* The range, less the periods before the series began, as by a renaming. */
static Range
level_periods(const Window *w, const Series *series, Range range)
{
	if (series->born > range.first && series->born + 1 < w->periods.first)
		range.first = series->born + 1;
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
				Reference *days)
{
	int count = 0;

	for (int day = 0; w->calendar->hours == 1 && day < REFERENCE_DAYS; day++)
	{
		Reference r = {day, mean_on_day(series, before, day),
					   mean_on_day(series, w->periods, day), 1};

		/* This keeps the scale near 1 where both levels are mostly noise. */
		double pad = 0.05 * r.after;

		if (isnan(r.before + r.after) || r.before + r.after < level / 8 ||
			overlaps_day(w, day))
			continue;
		if (series->is_share)
			pad += 3 * sqrt(counting_variance(w->calendar, r.before, before));
		if (r.before + pad > 0)
			r.scale = (level + pad) / (r.before + pad);
		days[count++] = r;
	}
	return count;
}

/* How far above its level the series usually is at the hour of this period. */
static double
usual_surplus(Series *series, int t, const Reference *days, int day_count)
{
	double sum = 0;
	double least = INFINITY;
	double most = -INFINITY;
	int count = 0;

	for (int i = 0; i < day_count; i++)
	{
		int then = series->calendar->periods.items[t].days_ago[days[i].day];
		double surplus;

		if (then == NO_PERIOD)
			continue;
		surplus = (calm_values(series)[then] - days[i].before) * days[i].scale;
		sum += surplus;
		least = Min(least, surplus);
		most = Max(most, surplus);
		count++;
	}

	/* One day may have had a step of its own. */
	return count > 2 ? (sum - least - most) / (count - 2) : sum / Max(count, 1);
}

/* The rise on earlier days that sampling does not explain, as in Rise. */
static double
cycle_of(const Window *w, const Reference *days, int count)
{
	double before = 0;
	double after = 0;
	double chance;

	if (count == 0)
		return may_be_cycle(w) ? NAN : 0;
	for (int i = 0; i < count; i++)
	{
		before += days[i].before / count;
		after += days[i].after / count;
	}
	chance = 3 * sqrt(sampling_variance(w, after) / count);
	return before > 0 ? Max(after - before - chance, 0) / before : 0;
}

/* The surplus of the first, the last and most other periods.  It reorders. */
static double
lasting_surplus(double *surplus, int length)
{
	double ends = Min(surplus[0], surplus[length - 1]);

	qsort(surplus, length, sizeof(double), compare_doubles);
	return Min(ends, surplus[length < 8 ? 0 : length / 4]);
}

/* The mean of the sorted surpluses, without those of spikes. */
static double
steady_surplus(double *surplus, int length, double deviation)
{
	double limit = 2 * fabs(median(surplus, length)) + 3 * deviation;
	double sum = 0;
	int count = 0;

	for (; count < length && surplus[count] <= limit; count++)
		sum += surplus[count];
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
	double now = rise.before + rise.size;
	double last_week = mean_on_day(series, w->periods, REFERENCE_DAYS - 1);
	double day_before = series_mean(series, w->before);

	if (length_of(w->yesterday) > 0)
		day_before = calm_mean(series, w->yesterday);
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
	double level = calm_mean(series, before);
	Reference days[REFERENCE_DAYS] = {0};
	int day_count = find_references(w, series, before, level, days);
	double surplus[MAX_WINDOW] = {0};
	double early = 0;
	double usual = 0;
	Rise rise = {.cycle = cycle_of(w, days, day_count)};

	for (int t = first - lead; t < first; t++)
		early += calm_values(series)[t] - level -
				 usual_surplus(series, t, days, day_count);
	for (int i = 0; i < length; i++)
	{
		double expected = usual_surplus(series, first + i, days, day_count);

		surplus[i] = series->values[first + i] - level - expected;
		usual += expected / length;
	}
	rise.before = Max(level + usual, 0);
	rise.lasting = lasting_surplus(surplus, length);
	rise.size = steady_surplus(
		surplus, length,
		series->is_share
			? sqrt(length *
				   counting_variance(w->calendar, rise.before, w->periods))
			: 0);
	rise.passing = series_mean(series, w->periods) - rise.before - rise.size;
	rise.is_new = series->born + 1 >= first || level < ABSENT * rise.size;
	rise.has_shape =
		early / lead < rise.size / 2 && !is_recurrence(w, series, rise);

	/* An expected fall counts only as far as yesterday bears it out. */
	if (usual < 0 && rise.size > 0 && length_of(w->yesterday) > 0)
	{
		double yesterday =
			days[0].day == 0 ? calm_mean(series, w->yesterday) : level;
		double doubt = Min(yesterday, level) - rise.before;

		rise.before += Max(doubt, 0);
		rise.size -= Max(doubt, 0);
	}

	if (series->is_share)
	{
		double share = rise.before + rise.size / 2;

		rise.error = (counting_variance(w->calendar, share, before) +
					  counting_variance(w->calendar, share, w->periods)) *
					 (1 + (day_count > 0 ? 1.0 / day_count : 0));
	}
	rise.error = sqrt(rise.error + pow(CYCLE_ERROR * usual, 2));
	return rise;
}

/* The deviation of the mean of `after` values from that of those before. */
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
 * Neighbouring periods give a precise estimate that misses slow wandering, and
 * blocks of periods give a rough one that has it.  Where there are enough, each
 * hour is first reduced by that of the day before, which removes the cycle.
 */
double
step_error(const Window *w, Series *series)
{
	int first = w->periods.first;
	Range past =
		level_periods(w, series, (Range){Max(first - NOISE_PERIODS, 0), first});
	const float *calm = calm_values(series);
	int length = length_of(w->periods);
	int before = length_of(level_periods(w, series, w->before));
	int block = Min(length, 8);
	double values[NOISE_PERIODS];
	int count = 0;
	double factor; /* of the variance */
	double quick;
	double slow;

	for (int t = past.first; w->calendar->hours == 1 && t < past.end; t++)
	{
		int then = w->calendar->periods.items[t].days_ago[0];

		if (then >= past.first)
			values[count++] = calm[t] - calm[then];
	}
	factor = (1 + 24.0 / length_of(past)) / 2;
	if (count < 16)
	{
		for (count = 0; count < length_of(past); count++)
			values[count] = calm[past.first + count];
		factor = 1;
	}
	slow =
		block_deviation(values, count, Min(LEVEL_PERIODS, count / 2), block) *
		pow((double) block / length, 0.25);
	quick =
		neighbour_deviation(values, count) * sqrt(1.0 / length + 1.0 / before);
	return Max(quick, slow) * sqrt(factor);
}
