/*
 * finding.c
 *		A regression, from when it is found until it ends.
 */
#include "analysis/watch/finding.h"

#include <math.h>

/* A fall must last this many hours to end a finding sooner than in a day. */
#define FALL_HOURS 5

/* The critical z-score of that fall, and of a further rise after a step. */
#define MIN_Z 4

/* Growth has stopped if a day adds less than this part of the rise. */
#define STOPPED 0.005

Hours
hours_of(const Calendar *calendar, Range periods)
{
	return (Hours){calendar->periods.items[periods.first].hour,
				   calendar->periods.items[periods.end - 1].hour +
					   calendar->hours};
}

uint32
finding_series(const Finding *finding, const History *h)
{
	return finding->frame == THE_WHOLE
			   ? THE_WHOLE
			   : SERIES_OF(h->function_of[finding->frame], finding->is_self);
}

static Series *
series_at(const Calendar *calendar, uint32 series)
{
	return series == THE_WHOLE ? calendar->whole : calendar->series[series];
}

/* The period at which a climb leaves its first level. */
static int
start_of_climb(const Window *w, const Series *series, const Rise *rise)
{
	/* The mean of a day around each period evens out the cycle. */
	int reach = w->calendar->hours == 1 && length_of(w->periods) > 24 ? 12 : 0;
	int start = w->periods.end - Max(reach, 2);

	while (start > w->periods.first + reach &&
		   series_mean(series,
					   (Range){start - 1 - reach, start + Max(reach - 1, 0)}) >
			   rise->baseline + rise->size / 10)
		start--;
	return start;
}

/*
 * A release in the middle of an hour raises that hour only in part, so a step
 * is moved to a release beside its start, if the hour between allows it.
 */
static int
start_of_step(const Window *w, const Series *series, const Rise *rise)
{
	int first = w->periods.first;
	const CalendarPeriod *periods = w->calendar->periods.items;
	double jump = series->values[first] - series->values[first - 1];

	if (periods[first].new_release != NO_STRING)
		return first;
	if (periods[first - 1].new_release != NO_STRING)
		return first - 1;
	if (periods[first + 1].new_release != NO_STRING && jump < rise->size / 2)
		return first + 1;
	return first;
}

/* The periods whose merge is nearest to what it would be without the rise. */
static Range
choose_before(const Window *w, const Series *series, const Rise *rise,
			  int start)
{
	Range before = {w->before.first, w->is_climb ? w->before.end : start};

	if (length_of(w->yesterday) > 0 &&
		fabs(merged_value(series, w->yesterday) - rise->baseline) <
			fabs(merged_value(series, before) - rise->baseline))
		return w->yesterday;
	return before;
}

/* A finding on a snapshot metric reports the last two periods of its window. */
static Range
latest_periods(int end)
{
	return (Range){end - 2, end};
}

static void
set_after(Finding *finding, const Series *series, Range periods)
{
	finding->after = merged_value(series, periods);
	finding->after_hours = hours_of(series->calendar, periods);
	finding->peak = Max(finding->peak, finding->after);
}

Finding
finding_open(const Window *w, uint32 number, const Rise *rise)
{
	const Series *series = series_at(w->calendar, number);
	int start = w->is_climb ? start_of_climb(w, series, rise)
							: start_of_step(w, series, rise);
	const CalendarPeriod *period = &w->calendar->periods.items[start];
	Range before = choose_before(w, series, rise, start);
	Finding finding = {
		.frame = number == THE_WHOLE ? THE_WHOLE
									 : w->history->shown[FUNCTION_OF(number)],
		.is_self = number != THE_WHOLE && IS_SELF(number),
		.is_climb = w->is_climb,
		.since = period->hour,
		.until = NO_HOUR,
		.before = merged_value(series, before),
		.before_hours = hours_of(w->calendar, before),
		.release = period->new_release != NO_STRING ? period->new_release
													: period->release,
	};

	/* A renamed function starts from the weight of its old name. */
	if (rise->is_new && rise->baseline > finding.before + rise->size / 4)
		finding.before = rise->baseline;
	set_after(&finding, series,
			  w->history->is_snapshot ? latest_periods(w->periods.end)
									  : w->after);
	return finding;
}

void
finding_correct(Finding *finding, const Window *w, uint32 series,
				const Rise *rise)
{
	Finding known = *finding;

	*finding = finding_open(w, series, rise);
	finding->id = known.id;
	finding->since = known.since;
	finding->release = known.release;
	finding->found = known.found;
}

/*
 * Once there is a whole day to show after a rise, the side before it becomes a
 * whole day too, so that the daily cycle cancels.  A day will not do if the
 * function had a spike in it, or another name.
 */
static void
widen_before(Finding *finding, Series *series)
{
	double size = finding->peak - finding->before;

	if (finding->before_hours.end - finding->before_hours.first >= 24)
		return;
	for (int64 day = 0; day < 3; day++)
	{
		Hours hours = {finding->since - 24 * (day + 1),
					   finding->since - 24 * day};
		Range periods =
			periods_within(series->calendar, hours.first, hours.end);

		if (length_of(periods) < 12 || series->first_seen > periods.first ||
			series_mean(series, periods) - filtered_mean(series, periods) >
				size / 5)
			continue;
		finding->before_hours = hours;
		finding->peak = finding->before = merged_value(series, periods);
		return;
	}
}

/*
 * Whether the last few hours have lost most of the rise.  They are compared
 * with the same hours of the day before, which lack the rise if a step is
 * young.
 */
static bool
has_just_fallen(const Finding *finding, Series *series, int end)
{
	Range last = {end - FALL_HOURS, end};
	double size = finding->peak - finding->before;
	double left = 0;

	for (int t = last.first; t < last.end; t++)
	{
		int then = series->calendar->periods.items[t].days_ago[0];
		double usual = finding->before;

		if (then != NO_PERIOD && then >= series->first_seen)
		{
			usual = filtered_values(series)[then];
			if (finding->is_climb ||
				series->calendar->periods.items[then].hour > finding->since)
				usual -= size;
		}
		left += (series->values[t] - usual) / FALL_HOURS;
	}
	return left < size / 4 &&
		   series_mean(series, last) < finding->before + size / 2 &&
		   (!series->is_share ||
			size - left > MIN_Z * sqrt(binomial_variance(series->calendar,
														 finding->peak, last)));
}

/*
 * Growth that stops is taken for a cache that has filled, and not for a leak.
 */
static bool
has_stopped(const Finding *finding, const Series *series, Range day, int start)
{
	Range day_before = {day.first - length_of(day), day.first};

	return day_before.first >= start &&
		   series_mean(series, day) - series_mean(series, day_before) <
			   (finding->peak - finding->before) * STOPPED;
}

/* A creep is often found as a small step, which then goes on rising. */
static bool
keeps_rising(const Finding *finding, Series *series, int start, int end)
{
	Range last = {end - NEIGHBOURS - 9, end - NEIGHBOURS};
	Range yesterday = {last.first - 24, last.end - 24};
	double gain;

	if (!series->is_share || series->calendar->hours > 1 ||
		yesterday.first <= start)
		return false;
	gain = filtered_mean(series, last) - filtered_mean(series, yesterday);
	return gain > (finding->peak - finding->before) / 2 &&
		   gain > MIN_Z * sqrt(2 * binomial_variance(series->calendar,
													 finding->peak, last));
}

void
finding_follow(Finding *finding, const History *h, const Calendar *calendar,
			   int end)
{
	Series *series = series_at(calendar, finding_series(finding, h));
	int length = calendar->hours == 1 ? 24 : 2; /* evens out a cycle */
	Range day = {end - length, end};
	int64 now = hours_of(calendar, (Range){end - 1, end}).end;
	int start =
		Max(periods_within(calendar, finding->since, now).first,
			series && series->first_seen > 0 ? series->first_seen + 1 : 0);
	bool has_day = day.first >= start;

	/* Hours are tested again when late profiles arrive for them. */
	if (end - start < Min(length, FALL_HOURS) || now < finding->after_hours.end)
		return;
	if (series != NULL && has_day && !h->is_snapshot && calendar->hours == 1)
		widen_before(finding, series);

	if (series == NULL ||
		(calendar->hours == 1 && has_just_fallen(finding, series, end)) ||
		(has_day &&
		 series_mean(series, day) <
			 finding->before + (finding->peak - finding->before) / 3) ||
		(has_day && h->is_snapshot && has_stopped(finding, series, day, start)))
		finding->until = now;
	else if (h->is_snapshot)
		set_after(finding, series, latest_periods(end));
	else if (has_day)
	{
		set_after(finding, series, day);
		finding->is_climb |= keeps_rising(finding, series, start, end);
	}
}
