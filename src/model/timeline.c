/*
 * timeline.c
 *		Samples in time: their order, and the wall time between them.
 */
#include "model/timeline.h"

#define LONE_SAMPLE_NS 10000000

static int
compare_times(uint32 a, uint32 b, const void *arg)
{
	const Sample *samples = arg;
	int order = COMPARE(samples[a].offset, samples[b].offset);

	return order != 0 ? order : COMPARE(a, b);
}

/*
 * Buckets the samples by thread.  Within a thread they are mostly sorted
 * already.
 */
uint32 *
timeline_order(const Profile *p, const uint32 *thread_ranks)
{
	const Sample *samples = p->samples.items;
	uint32 *order = new_array(uint32, p->samples.count);
	uint32 *first = new_array(uint32, p->threads.count + 1);

#define RANK(thread) (thread_ranks ? thread_ranks[thread] : (thread))
	for (uint32 i = 0; i < p->samples.count; i++)
		first[RANK(samples[i].thread)]++;
	for (uint32 t = 1; t <= p->threads.count; t++)
		first[t] += first[t - 1];
	for (uint32 i = p->samples.count; i-- > 0;)
		order[--first[RANK(samples[i].thread)]] = i;
#undef RANK

	for (uint32 t = 0; t < p->threads.count; t++)
		sort_ids(order + first[t], first[t + 1] - first[t], compare_times,
				 samples);
	pfree(first);
	return order;
}

uint32 *
timeline_interleaved(const Profile *p)
{
	return sorted_ids(p->samples.count, compare_times, p->samples.items);
}

int64 *
timeline_gaps(const Profile *p, const uint32 *order)
{
	const Sample *samples = p->samples.items;
	uint32 count = p->samples.count;
	int64 *gaps = new_array(int64, count);
	int64 sum = 0; /* of this thread's gaps so far */
	int64 summed = 0;

	for (uint32 i = 0; i < count; i++)
	{
		uint32 this = order ? order[i] : i;
		const Sample *next =
			i + 1 < count ? &samples[order ? order[i + 1] : i + 1] : NULL;

		CHECK_FOR_INTERRUPTS();
		if (samples[this].offset == NO_TIME)
			continue;
		if (next && next->thread == samples[this].thread)
		{
			gaps[this] = next->offset - samples[this].offset;
			sum += gaps[this];
			summed++;
		}
		else
		{
			gaps[this] = summed > 0 ? sum / summed : LONE_SAMPLE_NS;
			sum = summed = 0;
		}
	}
	return gaps;
}

int64
timeline_end(const Profile *p, const int64 *gaps)
{
	int64 end = 0;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		int64 sample_end;

		if (pg_add_s64_overflow(p->samples.items[i].offset, gaps[i],
								&sample_end))
			return PG_INT64_MAX;
		end = Max(end, sample_end);
	}
	return end;
}

int64
timeline_first_offset(const Profile *p)
{
	int64 first = NO_TIME;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		int64 offset = p->samples.items[i].offset;

		if (offset != NO_TIME && (first == NO_TIME || offset < first))
			first = offset;
	}
	return first;
}

int64
timeline_last_offset(const Profile *p)
{
	int64 last = 0;

	for (uint32 i = 0; i < p->samples.count; i++)
		last = Max(last, p->samples.items[i].offset);
	return last;
}

static void
shift(int64 *offset, int64 origin)
{
	if (*offset == NO_TIME)
		return;
	check_time(*offset);
	*offset -= origin;
	check_time(*offset);
}

void
timeline_shift(Profile *p, int64 origin)
{
	check_time(origin);
	for (uint32 i = 0; i < p->samples.count; i++)
		shift(&p->samples.items[i].offset, origin);
	for (uint32 i = 0; i < p->links.count; i++)
		shift(&p->links.items[i].offset, origin);
}

const int64 *
sample_counts(const Profile *p)
{
	uint32 metric = profile_find_metric(p, SAMPLES);
	int64 *ones;

	if (metric != NOT_FOUND)
		return p->metrics.items[metric].sample_weights;
	ones = new_array(int64, p->samples.count);
	for (uint32 i = 0; i < p->samples.count; i++)
		ones[i] = 1;
	return ones;
}

int64
timeline_weigh_ticks(Profile *p)
{
	uint32 samples = profile_metric(p, SAMPLES, COUNT);
	uint32 wall = profile_metric(p, WALL, NANOSECONDS);
	uint32 *order;
	int64 *gaps;
	int64 end;

	for (uint32 i = 0; i < p->samples.count; i++)
		check_time(p->samples.items[i].offset);
	order = timeline_order(p, NULL);
	gaps = timeline_gaps(p, order);
	p->default_metric = samples;
	for (uint32 i = 0; i < p->samples.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		profile_weigh_sample(p, i, samples, 1);
		profile_weigh_sample(p, i, wall, gaps[i]);
	}
	end = timeline_end(p, gaps);
	pfree(order);
	pfree(gaps);
	return end;
}
