/*
 * watch.c
 *		Goes through a history hour by hour, and opens and ends findings.
 */
#include "analysis/watch/watch.h"

#include <math.h>

#include "analysis/watch/blame.h"
#include "base/scratch.h"

/* A step must last so many hours, since most rises pass sooner. */
#define RELEASE_HOURS 4
#define PLAIN_HOURS 5

/* The fewest periods before a step. */
#define LEAST_BEFORE 4

/* A share that climbs for less than four days must do so over releases. */
#define LEAST_RELEASES 4

/* The lengths of the windows, in periods.  Quiet services need longer ones. */
static const int hourly_steps[] = {RELEASE_HOURS, PLAIN_HOURS, 8, 14, 24, 0};
static const int daily_steps[] = {3, 0};
static const int hourly_climbs[] = {8, 12, 24, 48, 96, 0};
static const int daily_climbs[] = {8, 12, 20, 32, 56, 0};

static uint32
series_of(const History *h, const Finding *finding)
{
	return SERIES_OF(h->function_of[finding->frame], finding->is_self);
}

static Finding *
finding_of(const Watch *watch, uint32 function)
{
	for (uint32 i = 0; i < watch->findings.count; i++)
	{
		Finding *finding = &watch->findings.items[i];

		if (finding->until == NO_HOUR &&
			watch->history->function_of[finding->frame] == function)
			return finding;
	}
	return NULL;
}

static int
count_releases(const Timeline *line, int first, int end)
{
	int count = 0;

	for (int t = Max(first, 1); t < Min(end, (int) line->periods.count); t++)
		count += line->periods.items[t].release !=
				 line->periods.items[t - 1].release;
	return count;
}

/* The hours of each side: for a step, the same ones of the day before. */
static void
choose_sides(const Window *w, int64 sides[2][2])
{
	const Period *periods = w->line->periods.items;
	int length = w->end - w->first;
	int span =
		w->is_climb ? Min(length / 4, w->line->hours > 1 ? 3 : 24) : length;
	int first = w->is_climb ? w->first : Max(w->first - span, 0);
	int end = w->is_climb ? first + span : w->first;
	int yesterday = period_at(w->line, periods[w->first].hour - 24);

	if (!w->is_climb && yesterday >= 0 && yesterday + span <= w->first)
	{
		first = yesterday;
		end = first + span;
	}
	sides[0][0] = periods[first].hour;
	sides[0][1] = periods[end - 1].hour + w->line->hours;
	sides[1][0] = periods[w->end - span].hour;
	sides[1][1] = periods[w->end - 1].hour + w->line->hours;
}

/* The period at which a step fits best, or a climb leaves its first level. */
static int
find_start(const Window *w, const float *values, const Rise *rise)
{
	int start = w->first;
	double gain = 0;
	double best = 0;

	if (w->is_climb)
	{
		start = w->end - 1;
		while (start > w->first &&
			   values[start - 1] > rise->before + rise->size / 10)
			start--;
		return start;
	}
	for (int t = w->end - 1; t >= Max(w->first - 3, 0); t--)
	{
		double usual = w->line->hours > 1
						   ? NAN
						   : usual_value(w->line, values, t,
										 w->line->periods.items[t].hour);

		gain +=
			values[t] - (isnan(usual) ? rise->before : usual) - rise->size / 2;
		if (gain > best)
		{
			best = gain;
			start = t;
		}
	}
	return start;
}

static void
open_finding(Watch *watch, const Comparison *c, uint32 series)
{
	const Window *w = &c->window;
	const Rise *rise = &c->rises[series];
	int start = find_start(w, w->line->values[series], rise);
	int shown = start;
	Finding finding = {.frame = watch->history->shown[FUNCTION_OF(series)],
					   .is_self = IS_SELF(series),
					   .is_climb = w->is_climb,
					   .before = rise->before,
					   .after = rise->before + rise->size,
					   .peak = rise->before + rise->size,
					   .since = w->line->periods.items[start].hour,
					   .until = NO_HOUR};

	/* A release may not yet have been the heaviest in its first hour. */
	if (count_releases(w->line, start, start + 1) == 0 && start + 1 < w->end)
		shown++;
	finding.release = w->line->periods.items[shown].release;
	choose_sides(w, finding.compared);
	VECTOR_PUSH(watch->findings) = finding;
}

static void
explain(Watch *watch, const Comparison *c, MemoryContext lasting)
{
	const Window *w = &c->window;
	const Value *merges[2];
	int64 sides[2][2];
	Blame *blame;
	Cause cause;

	choose_sides(w, sides);
	for (int side = 0; side < 2; side++)
	{
		merges[side] = watch->read_merge(w->line, sides[side][0],
										 sides[side][1], watch->arg);
		if (merges[side] == NULL)
			return;
	}

	blame = blame_begin(watch->history, c, merges);
	for (uint32 i = 0; i < watch->findings.count; i++)
	{
		Finding *known = &watch->findings.items[i];
		uint32 series = series_of(watch->history, known);

		if (known->until != NO_HOUR
				? known->until <= sides[1][0]
				: !known->is_climb && known->since < sides[0][0])
			continue;
		blame_set_aside(blame, series);
		known->is_climb |= w->is_climb && c->rises[series].passes;
	}
	while (blame_next(blame, &cause))
	{
		MemoryContext scratch = MemoryContextSwitchTo(lasting);
		Finding *known =
			finding_of(watch, cause.is_moved ? cause.predecessor
											 : FUNCTION_OF(cause.series));

		if (known == NULL && !cause.is_moved)
			open_finding(watch, c, cause.series);
		else if (known != NULL && cause.is_moved)
			known->frame = watch->history->shown[FUNCTION_OF(cause.series)];
		else if (known != NULL)
			known->is_climb |= w->is_climb;
		MemoryContextSwitchTo(scratch);
	}
}

static void
test_window(Watch *watch, Window window)
{
	MemoryContext caller = begin_scratch("profile watch");
	const Comparison *c = compare_window(window);

	if (c != NULL)
		explain(watch, c, caller);
	end_scratch(caller);
}

static void
look_for_rises(Watch *watch, const Timeline *line, int end)
{
	const History *h = watch->history;
	bool is_hourly = line->hours == 1;

	for (const int *n = is_hourly ? hourly_steps : daily_steps;
		 !h->is_level && *n > 0 && end - *n >= LEAST_BEFORE; n++)
	{
		int first = end - *n;
		bool has_release = count_releases(line, first - 1, first + 2) > 0;

		if (*n != RELEASE_HOURS || count_releases(line, first, first + 1) > 0)
			test_window(watch,
						(Window){h, line, first, end, false, has_release});
	}
	for (const int *n = is_hourly ? hourly_climbs : daily_climbs;
		 *n > 0 && *n <= end; n++)
	{
		if (h->is_level || *n * line->hours >= 96 ||
			count_releases(line, end - *n, end) >= LEAST_RELEASES)
			test_window(watch, (Window){h, line, end - *n, end, true});
	}
}

/*
 * Whether the last few hours have lost two thirds of the rise.  They are
 * compared with the days before the finding while it is young, and later with
 * its own days.
 */
static bool
has_just_fallen(const Timeline *line, const float *values, int end,
				const Finding *finding)
{
	double size = finding->peak - finding->before;
	int64 hour = line->periods.items[end - 1].hour;
	bool is_young = hour - finding->since < INT64CONST(3) * 24;
	double left = 0;

	for (int t = end - PLAIN_HOURS; t < end; t++)
	{
		double usual =
			usual_value(line, values, t, is_young ? finding->since : hour);

		left += values[t] - (isnan(usual) ? finding->before
							 : is_young	  ? usual
										  : Max(usual - size, finding->before));
	}
	left /= PLAIN_HOURS;
	return left < size / 4 &&
		   mean_of(values, end - PLAIN_HOURS, end) <
			   finding->before + size / 2 &&
		   pow(size - left, 2) > 16 * counting_variance(line, finding->peak,
														end - PLAIN_HOURS, end);
}

static void
follow(const History *h, const Timeline *line, int end, Finding *finding)
{
	const float *values = line->values[series_of(h, finding)];
	int day = line->hours == 1 ? 24 : 2; /* periods that even out a cycle */
	int first = Max(end - day, 0);
	int64 now = line->periods.items[end - 1].hour + line->hours;
	double level;
	bool is_over;

	while (first < end && line->periods.items[first].hour < finding->since)
		first++;
	if (end - first < Min(day, PLAIN_HOURS))
		return;
	level = values ? mean_of(values, first, end) : 0;
	is_over = (values == NULL || end - first == day) &&
			  level < finding->before + (finding->peak - finding->before) / 3;
	if (values != NULL && line->hours == 1)
		is_over |= has_just_fallen(line, values, end, finding);

	/* A level that has stopped growing is a cache that has filled. */
	if (values != NULL && h->is_level && first >= day &&
		line->periods.items[first - day].hour >= finding->since)
		is_over |= level - mean_of(values, first - day, first) <
				   (finding->peak - finding->before) * 0.005;

	if (is_over)
		finding->until = now;
	else if (values != NULL && h->is_level)
		finding->after = mean_of(values, end - 2, end);
	else if (end - first == day)
		finding->after = level;
	finding->peak = Max(finding->peak, finding->after);
}

static void
look_at(Watch *watch, const Timeline *line, int end)
{
	const History *h = watch->history;
	bool has_hours = h->hourly.periods.count > 0 &&
					 h->hourly.periods.items[0].hour <
						 line->periods.items[end - 1].hour + 24;

	CHECK_FOR_INTERRUPTS();
	look_for_rises(watch, line, end);
	for (uint32 i = 0; i < watch->findings.count; i++)
	{
		Finding *finding = &watch->findings.items[i];

		if (finding->until == NO_HOUR && (line->hours == 1 || !has_hours))
			follow(h, line, end, finding);
	}
}

void
watch_from(Watch *watch, int64 hour)
{
	const Timeline *hourly = &watch->history->hourly;
	const Timeline *daily = &watch->history->daily;
	uint32 hours = 0;
	uint32 days = 0;

	/* In the order in which the periods end. */
	while (hours < hourly->periods.count || days < daily->periods.count)
	{
		bool is_day = hours == hourly->periods.count ||
					  (days < daily->periods.count &&
					   daily->periods.items[days].hour + 24 <=
						   hourly->periods.items[hours].hour);
		const Timeline *line = is_day ? daily : hourly;
		uint32 end = is_day ? ++days : ++hours;

		if (line->periods.items[end - 1].hour + line->hours > hour)
			look_at(watch, line, (int) end);
	}
}
