/*
 * ties.c
 *		Orders the samples that different parts of a concatenation have in one
 *		thread at one time.
 */
#include "storage/ties.h"

#include "model/timeline.h"
#include "storage/sections.h"

static uint32 *
parts_by_sample(const Profile *p, const uint32 *part_ends)
{
	uint32 *parts = new_array(uint32, p->samples.count);
	uint32 part = 0;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		while (i >= part_ends[part])
			part++;
		parts[i] = part;
	}
	return parts;
}

/* By sample, its place in the order of a profile that has no timeline. */
static uint32 *
ranks_by_content(const Profile *p)
{
	Profile unordered = *p;
	uint32 *ranks = new_array(uint32, p->samples.count);
	const uint32 *order;

	unordered.detail = DETAIL_SAMPLES;
	order = canonical_order(&unordered)->samples;
	for (uint32 i = 0; i < p->samples.count; i++)
		ranks[order[i]] = i;
	return ranks;
}

static int
compare_ranks(uint32 a, uint32 b, const void *arg)
{
	const uint32 *ranks = arg;

	return COMPARE(ranks[a], ranks[b]);
}

/*
 * Samples without a time are not tied, since their order is all that says when
 * they were taken.
 */
static bool
is_tie(const Sample *a, const Sample *b)
{
	return a->thread == b->thread && a->offset == b->offset &&
		   a->offset != NO_TIME;
}

static void
rearrange(Profile *p, const uint32 *order)
{
	uint32 count = p->samples.count;
	Sample *samples = new_array(Sample, count);
	int64 *weights = new_array(int64, count);

	memcpy(samples, p->samples.items, count * sizeof(Sample));
	for (uint32 i = 0; i < count; i++)
		p->samples.items[i] = samples[order[i]];
	for (uint32 m = 0; m < p->metrics.count; m++)
	{
		int64 *column = p->metrics.items[m].sample_weights;

		CHECK_FOR_INTERRUPTS();
		memcpy(weights, column, count * sizeof(int64));
		for (uint32 i = 0; i < count; i++)
			column[i] = weights[order[i]];
	}
	pfree(samples);
	pfree(weights);
}

void
settle_ties(Profile *p, const uint32 *part_ends)
{
	const Sample *samples = p->samples.items;
	uint32 *ranks = NULL;
	uint32 *order;
	uint32 *parts;

	if (p->detail != DETAIL_TIMELINE)
		return;
	order = timeline_order(p, NULL);
	parts = parts_by_sample(p, part_ends);
	for (uint32 first = 0, end; first < p->samples.count; first = end)
	{
		CHECK_FOR_INTERRUPTS();
		end = first + 1;
		while (end < p->samples.count &&
			   is_tie(&samples[order[first]], &samples[order[end]]))
			end++;
		if (parts[order[first]] == parts[order[end - 1]])
			continue;
		if (ranks == NULL)
			ranks = ranks_by_content(p);
		sort_ids(order + first, end - first, compare_ranks, ranks);
	}
	if (ranks)
		rearrange(p, order);
	pfree(order);
	pfree(parts);
}
