/*
 * watch.c
 *		Detects regressions in a history, and opens and ends their findings.
 */
#include "analysis/watch/watch.h"

#include "analysis/watch/blame.h"
#include "analysis/watch/known.h"
#include "analysis/watch/successors.h"
#include "analysis/watch/whole.h"
#include "base/scratch.h"

/* A step must last this many hours, since most spikes end sooner. */
#define MIN_HOURS 5

/* After this many periods without its function, a finding seeks a successor. */
#define VANISHED_PERIODS 2

/* The fewest periods before a step. */
#define MIN_BEFORE 4

/* A share that climbs for less than four days must span this many releases. */
#define MIN_RELEASES 4

/*
 * A window is tested for a climb this many times while it moves by its length.
 */
#define TESTS_PER_WINDOW 16

/* The lengths of the windows, in periods.  Quiet services need longer ones. */
static const int hourly_steps[] = {MIN_HOURS, 6, 9, 14, 24, 0};
static const int daily_steps[] = {3, 0};
static const int hourly_growths[] = {8, 12, 24, 48, MAX_WINDOW, 0};
static const int hourly_creeps[] = {24, 48, MAX_WINDOW, 0};
static const int daily_climbs[] = {8, 12, 20, 32, 56, 0};

static const Stacks *
read_stacks(const Watch *watch, const Calendar *calendar, Range periods)
{
	const Value *merge =
		length_of(periods) == 0
			? NULL
			: watch->read_merge(calendar, hours_of(calendar, periods),
								watch->arg);

	return merge ? stacks_of_merge(watch->history, calendar, periods, merge)
				 : NULL;
}

/* Opens a finding in the caller's memory, unless the function has one. */
static void
report(Watch *watch, const Window *w, uint32 series, const Rise *rise,
	   MemoryContext caller)
{
	MemoryContext scratch = MemoryContextSwitchTo(caller);

	if (finding_of(&watch->findings, watch->history, series) == NULL)
		VECTOR_PUSH(watch->findings) = finding_open(w, series, rise);
	MemoryContextSwitchTo(scratch);
}

/* Reads the stacks of the window, and reports each cause that is new. */
static void
explain(Watch *watch, Comparison *c, MemoryContext caller)
{
	const Window *w = &c->window;
	const Stacks *sides[MAX_SIDES] = {
		[AFTER] = read_stacks(watch, w->calendar, w->after),
		[BEFORE] = read_stacks(watch, w->calendar, w->before),
		[YESTERDAY] = read_stacks(watch, w->calendar, w->yesterday)};
	Evidence *e;
	uint32 cause;

	if (sides[AFTER] == NULL || sides[BEFORE] == NULL)
		return;
	e = evidence_begin(c, sides);
	mark_known_causes(&watch->findings, e);
	while ((cause = blame_next(e)) != NOT_FOUND)
		report(watch, w, cause, &c->rises[cause], caller);
}

static void
test_window(Watch *watch, Window w)
{
	MemoryContext caller = begin_scratch("profile watch");
	Comparison *c = compare_window(w);
	Rise rise;

	if (c != NULL && !spans_renamed_cause(&watch->findings, &w))
		explain(watch, c, caller);
	if (!w.is_climb && length_of(w.periods) == MIN_HOURS &&
		whole_has_risen(&w, &rise))
		report(watch, &w, THE_WHOLE, &rise, caller);
	end_scratch(caller);
}

static void
look_for_steps(Watch *watch, const Calendar *calendar, int end)
{
	const History *h = watch->history;

	for (const int *n = calendar->hours == 1 ? hourly_steps : daily_steps;
		 *n > 0 && end - *n >= MIN_BEFORE; n++)
		test_window(watch, step_window(h, calendar, (Range){end - *n, end}));
}

/* An hour adds little to a long window, so that is tested less often. */
static bool
is_due(const Calendar *calendar, Range periods)
{
	const CalendarPeriod *last = &calendar->periods.items[periods.end - 1];
	int interval =
		Max(length_of(periods) / TESTS_PER_WINDOW, 1) * calendar->hours;

	return last[0].hour / interval != last[-1].hour / interval;
}

static void
look_for_climbs(Watch *watch, const Calendar *calendar, int end)
{
	const History *h = watch->history;
	const int *lengths = h->is_snapshot ? hourly_growths : hourly_creeps;

	if (calendar->hours > 1)
		lengths = daily_climbs;
	else if (!h->is_snapshot)
		end -= NEIGHBOURS; /* the last hours may turn out to be a spike */
	for (const int *n = lengths; *n > 0 && *n <= end; n++)
	{
		Range periods = {end - *n, end};

		if (is_due(calendar, periods) &&
			(h->is_snapshot || *n * calendar->hours >= MAX_WINDOW ||
			 count_releases(calendar, periods) >= MIN_RELEASES))
			test_window(watch, climb_window(h, calendar, periods));
	}
}

/*
 * If its function has vanished, a finding passes to the successor.  It ends if
 * the successor has a finding already.
 */
static void
follow_function(Watch *watch, Finding *finding, const Calendar *calendar,
				int end)
{
	const History *h = watch->history;
	uint32 function = FUNCTION_OF(finding_series(finding, h));
	Window w = step_window(h, calendar, (Range){end - VANISHED_PERIODS, end});
	uint32 successor = NOT_FOUND;
	MemoryContext caller;
	const Stacks *before;
	const Stacks *after;

	if (!has_vanished(&w, function))
		return;
	caller = begin_scratch("profile watch");
	before = read_stacks(watch, calendar,
						 (Range){w.periods.first - 2, w.periods.first});
	after = read_stacks(watch, calendar, w.after);
	if (before != NULL && after != NULL)
		successor = find_successor(measure_window(&w), function, before, after);
	end_scratch(caller);

	if (successor == NOT_FOUND)
		return;
	if (finding_of(&watch->findings, watch->history,
				   SERIES_OF(successor, false)) == NULL)
		finding->frame = h->shown[successor];
	else
		finding->until = hours_of(calendar, w.periods).end;
}

/* Follows the open findings, and tests the windows that end at period `end`. */
static void
look_at(Watch *watch, const Calendar *calendar, int end)
{
	const History *h = watch->history;
	bool has_hours = h->hourly.periods.count > 0 &&
					 h->hourly.periods.items[0].hour <
						 calendar->periods.items[end - 1].hour + 24;

	/* Where hours are kept, days only serve to find slow climbs. */
	bool is_finest = calendar->hours == 1 || !has_hours;
	uint32 known = watch->findings.count;

	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; is_finest && i < known; i++)
	{
		Finding *finding = &watch->findings.items[i];

		if (finding->until == NO_HOUR && finding->frame != THE_WHOLE &&
			end >= MIN_BEFORE + VANISHED_PERIODS)
			follow_function(watch, finding, calendar, end);
		if (finding->until == NO_HOUR)
			finding_follow(finding, h, calendar, end);
	}
	if (is_finest && !h->is_snapshot)
		look_for_steps(watch, calendar, end);
	look_for_climbs(watch, calendar, end);
	for (uint32 i = known; i < watch->findings.count; i++)
		watch->findings.items[i].found =
			hours_of(calendar, (Range){end - 1, end}).end;
}

void
watch_from(Watch *watch, int64 hour)
{
	const Calendar *hourly = &watch->history->hourly;
	const Calendar *daily = &watch->history->daily;
	uint32 hours = 0;
	uint32 days = 0;

	/* In the order in which the periods end. */
	while (hours < hourly->periods.count || days < daily->periods.count)
	{
		bool is_day = hours == hourly->periods.count ||
					  (days < daily->periods.count &&
					   daily->periods.items[days].hour + 24 <=
						   hourly->periods.items[hours].hour);
		const Calendar *calendar = is_day ? daily : hourly;
		uint32 end = is_day ? ++days : ++hours;

		if (calendar->periods.items[end - 1].hour + calendar->hours > hour)
			look_at(watch, calendar, (int) end);
	}
}
