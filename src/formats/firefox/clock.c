/*
 * firefox/clock.c
 *		The start, the duration and the wall time of a Firefox profile.
 */
#include "formats/firefox/clock.h"

#include "base/decimal.h"
#include "model/timeline.h"

/*
 * The year 2000.  Converters that know no date write 0, or the time since the
 * machine started.
 */
#define EARLIEST_DATE (INT64CONST(946684800) * 1000000000)

typedef enum Producer
{
	/* Samples every thread at each tick, as Firefox does. */
	PRODUCER_FIREFOX,

	/*
	 * Likewise, but a run of equal stacks is one sample, at the run's first
	 * tick.  Times count from the machine's start, and "interval" is always 1.
	 */
	PRODUCER_VERNIER,

	/* May sample a thread only while it runs. */
	PRODUCER_SAMPLY,

	/* Likewise, but "interval" is always 1. */
	PRODUCER_PERF_CONVERTER,
} Producer;

static bool
is_from_samply(const Profile *p)
{
	Str meta = string_at(p, p->meta);

	return json_member(meta, STR("usesOnlyOneStackType")).data ||
		   json_member(meta, STR("pausedRanges")).data;
}

static Producer
recognize_producer(const FirefoxDocument *doc, int64 first)
{
	Str meta = string_at(doc->p, doc->p->meta);

	if (str_equal(json_member_text(meta, STR("product")), STR("Ruby/Vernier")))
		return PRODUCER_VERNIER;
	if (is_from_samply(doc->p))
		return PRODUCER_SAMPLY;

	/* These take perf's time of the first sample for the start. */
	if ((first > 0 && first == doc->main.start) ||
		str_equal(json_member_text(meta, STR("importedFrom")),
				  STR("Linux perf")))
		return PRODUCER_PERF_CONVERTER;
	return PRODUCER_FIREFOX;
}

/* The interval between ticks that the file states, or 0. */
static int64
stated_interval(const Profile *p)
{
	Str text = json_member(string_at(p, p->meta), STR("interval"));
	int64 interval;

	return decimal_to_int64(text, MILLISECOND_SCALE, &interval, NULL) &&
				   time_in_range(interval)
			   ? Max(interval, 0)
			   : 0;
}

int64
firefox_max_first_cpu(const FirefoxDocument *doc)
{
	return is_from_samply(doc->p) ? stated_interval(doc->p) : 0;
}

/* Whether the sample at this position of the order ends its thread. */
static bool
is_last(const Profile *p, const uint32 *order, uint32 position)
{
	return position + 1 == p->samples.count ||
		   p->samples.items[order[position + 1]].thread !=
			   p->samples.items[order[position]].thread;
}

static int64
time_of_ticks(int64 count, int64 interval)
{
	int64 time;

	if (pg_mul_s64_overflow(count, interval, &time))
		weight_overflow();
	return time;
}

/*
 * No later sample tells when a thread's last run ended, so its ticks are taken
 * to be as long as those of all other runs.
 */
static void
measure_last_runs(const Profile *p, const uint32 *order, int64 *gaps)
{
	const int64 *counts = sample_counts(p);
	int64 interval = stated_interval(p);
	int64 time = 0;
	int64 count = 0;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		if (is_last(p, order, i))
			continue;
		if (pg_add_s64_overflow(time, gaps[order[i]], &time))
			weight_overflow();
		count += counts[order[i]];
	}
	if (count > 0)
		interval = time / count;
	for (uint32 i = 0; i < p->samples.count && interval > 0; i++)
	{
		if (is_last(p, order, i))
			gaps[order[i]] = time_of_ticks(counts[order[i]], interval);
	}
}

static int
compare_gaps(uint32 a, uint32 b, const void *arg)
{
	const int64 *gaps = arg;

	return COMPARE(gaps[a], gaps[b]);
}

/* The median gap within threads, which their sleeps do not lengthen; or 0. */
static int64
usual_gap(const Profile *p, const uint32 *order, const int64 *gaps)
{
	uint32 *samples = new_array(uint32, p->samples.count);
	uint32 count = 0;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		if (!is_last(p, order, i))
			samples[count++] = order[i];
	}
	sort_ids(samples, count, compare_gaps, gaps);
	return count > 0 ? gaps[samples[(count - 1) / 2]] : 0;
}

/*
 * Where a gap may be a sleep that was not sampled, the interval that each tick
 * stands for.  Otherwise 0.
 */
static int64
fixed_interval(const Profile *p, Producer producer, const uint32 *order,
			   const int64 *gaps)
{
	int64 interval = producer == PRODUCER_SAMPLY ? stated_interval(p) : 0;

	if (interval == 0 &&
		(producer == PRODUCER_SAMPLY || producer == PRODUCER_PERF_CONVERTER))
		interval = usual_gap(p, order, gaps);
	return interval;
}

/* Adds the metric wall, and returns the duration. */
static int64
weigh_wall(Profile *p, Producer producer, const bool *ticks)
{
	uint32 *order = timeline_order(p, NULL);
	int64 *gaps = timeline_gaps(p, order);
	int64 interval = fixed_interval(p, producer, order, gaps);
	uint32 wall = NOT_FOUND;
	const int64 *counts = sample_counts(p);

	if (producer == PRODUCER_VERNIER)
		measure_last_runs(p, order, gaps);
	for (uint32 i = 0; i < p->samples.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!ticks[p->samples.items[i].thread])
			continue;
		if (wall == NOT_FOUND)
			wall = profile_metric(p, WALL, NANOSECONDS);
		profile_weigh_sample(p, i, wall,
							 interval > 0 ? time_of_ticks(counts[i], interval)
										  : gaps[i]);

		/* samply dates a sleep of many ticks by its last. */
		if (interval > 0)
			gaps[i] = interval;
	}
	return timeline_end(p, gaps);
}

/* The date of the first sample, whose time is given; or NO_TIME. */
static int64
find_start(const FirefoxDocument *doc, Producer producer, int64 first)
{
	int64 zero = 0; /* the time of the samples' clock at "startTime" */

	if (doc->main.start == NO_TIME || doc->main.start < EARLIEST_DATE)
		return NO_TIME;
	if (producer == PRODUCER_VERNIER)
	{
		zero = first;
		for (uint32 i = 0; i < doc->threads.count; i++)
		{
			int64 registered = doc->threads.items[i].registered;

			if (registered != NO_TIME && registered >= 0)
				zero = Min(zero, registered);
		}
	}
	else if (first >= EARLIEST_DATE)
		zero = doc->main.start; /* perf was told to use the time of day */
	return doc->main.start + (first - zero);
}

/* The process may have run for days, so start at the first sample. */
void
firefox_finish_timeline(const FirefoxDocument *doc, const bool *ticks)
{
	Profile *p = doc->p;
	int64 first = timeline_first_offset(p);
	Producer producer;

	if (first == NO_TIME)
		first = 0;
	producer = recognize_producer(doc, first);
	timeline_shift(p, first);
	profile_set_extent(p, find_start(doc, producer, first),
					   weigh_wall(p, producer, ticks));
}
