/*
 * clock.c
 *		When each sample of a timeline begins and ends.
 *
 * A sample is an instant, and must be given a length.  That is its weight, if
 * the metric is a time, and otherwise the sampler's interval.  Samplers are
 * not punctual, so a sample also lasts until its thread's next, if that is
 * late by no more than an interval.  A longer gap stays empty: the thread
 * slept.
 */
#include "analysis/graph/clock.h"

#include "model/timeline.h"

/* The interval to assume if no thread has two samples. */
#define DEFAULT_INTERVAL 10000000

/* Nanoseconds for a weight of 1, or 0 if the unit is not a time. */
static int64
nanoseconds_in(Str unit)
{
	static const char *const units[] = {"nanoseconds", "microseconds",
										"milliseconds", "seconds"};
	int64 size = 1;

	for (int i = 0; i < lengthof(units); i++, size *= 1000)
		if (str_equal(unit, str_of(units[i])))
			return size;
	return 0;
}

/*
 * For each sample with weight, the time until the next such sample of its
 * thread, or NO_TIME.
 */
static int64 *
find_gaps(const Profile *p, const int64 *weights)
{
	int64 *gaps = new_array(int64, p->samples.count);
	const Sample *next = NULL;

	for (uint32 i = p->samples.count; i-- > 0;)
	{
		const Sample *sample = &p->samples.items[i];

		CHECK_FOR_INTERRUPTS();
		gaps[i] = NO_TIME;
		if (weights[i] == 0)
			continue;
		if (next && next->thread == sample->thread)
			gaps[i] = next->offset - sample->offset;
		next = sample;
	}
	return gaps;
}

static int
compare_gaps(uint32 a, uint32 b, const void *arg)
{
	const int64 *gaps = arg;

	return COMPARE(gaps[a], gaps[b]);
}

/* The lower quartile of the gaps, since a sleep may follow most samples. */
static int64
guess_interval(const int64 *gaps, uint32 samples)
{
	uint32 *ids = new_array(uint32, samples);
	uint32 count = 0;

	for (uint32 i = 0; i < samples; i++)
		if (gaps[i] > 0)
			ids[count++] = i;
	sort_ids(ids, count, compare_gaps, gaps);
	return count > 0 ? gaps[ids[count / 4]] : DEFAULT_INTERVAL;
}

static int64
saturated(int128 time)
{
	return (int64) Min(time, PG_INT64_MAX);
}

static void
place_by_time(const Profile *p, const Metric *metric, Period *periods)
{
	const int64 *weights = metric->sample_weights;
	const int64 *gaps = find_gaps(p, weights);
	int64 interval = guess_interval(gaps, p->samples.count);
	int64 unit = nanoseconds_in(string_at(p, metric->unit));
	int64 first = timeline_first_offset(p);
	int64 origin = Min(first, 0);
	int64 *thread_ends = new_array(int64, p->threads.count);

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		const Sample *sample = &p->samples.items[i];
		int128 length = unit > 0 ? (int128) weights[i] * unit : interval;
		int128 time = (int128) sample->offset - origin;
		int128 start = Max(time, thread_ends[sample->thread]);

		CHECK_FOR_INTERRUPTS();
		if (weights[i] == 0)
			continue;
		if (gaps[i] != NO_TIME && gaps[i] <= length + Min(length, interval))
			length = gaps[i];

		/* Samples of the same instant get a nanosecond each. */
		periods[i] = (Period){saturated(start),
							  saturated(Max(time + length, start + 1))};
		thread_ends[sample->thread] = periods[i].end;
	}
}

static void
place_by_weight(const Profile *p, const int64 *weights, Period *periods)
{
	int64 *sums = new_array(int64, p->threads.count);

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		int64 *sum = &sums[p->samples.items[i].thread];

		CHECK_FOR_INTERRUPTS();
		periods[i] = (Period){*sum, *sum + weights[i]};
		*sum += weights[i];
	}
}

Clock
clock_samples(const Profile *p, uint32 metric)
{
	const int64 *weights = p->metrics.items[metric].sample_weights;
	Clock clock = {true, new_array(Period, p->samples.count)};

	for (uint32 i = 0; i < p->samples.count; i++)
		if (weights[i] != 0 && p->samples.items[i].offset == NO_TIME)
			clock.is_time = false;
	if (clock.is_time)
		place_by_time(p, &p->metrics.items[metric], clock.periods);
	else
		place_by_weight(p, weights, clock.periods);
	return clock;
}
