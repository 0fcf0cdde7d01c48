/*
 * entries.c
 *		A profile's weights, taken out to be edited and put back.
 */
#include "analysis/transform/entries.h"

Entries
entries_take(Profile *p)
{
	bool sampled = p->detail != DETAIL_STACKS;
	Entries entries = {p->samples.count, p->samples.items,
					   new_array(int64 *, p->metrics.count)};

	if (!sampled)
	{
		bool *in_use = profile_stacks_in_use(p);

		entries.count = p->stacks.nodes.count;
		entries.samples = new_array(Sample, entries.count);
		for (uint32 n = 0; n < entries.count; n++)
			entries.samples[n] = (Sample){NO_TIME, in_use[n] ? n : DROPPED};
	}
	for (uint32 m = 0; m < p->metrics.count; m++)
	{
		Metric *metric = &p->metrics.items[m];

		CHECK_FOR_INTERRUPTS();
		entries.weights[m] =
			sampled ? metric->sample_weights : metric->stack_weights;
		*metric =
			(Metric){.name = metric->name,
					 .unit = metric->unit,
					 .stack_weights = new_array(int64, p->stack_capacity)};
	}
	memset(&p->samples, 0, sizeof(p->samples));
	p->sample_capacity = 0;
	return entries;
}

void
entries_restore(Profile *p, Entries entries)
{
	uint32 links = 0;

	for (uint32 i = 0; i < entries.count; i++)
	{
		const Sample *entry = &entries.samples[i];
		uint32 sample;

		CHECK_FOR_INTERRUPTS();
		if (entry->stack == DROPPED)
			continue;
		if (p->detail == DETAIL_STACKS)
		{
			for (uint32 m = 0; m < p->metrics.count; m++)
				profile_weigh_stack(p, entry->stack, m, entries.weights[m][i]);
			continue;
		}
		sample = profile_add_sample(p, *entry);
		for (uint32 m = 0; m < p->metrics.count; m++)
			profile_weigh_sample(p, sample, m, entries.weights[m][i]);
	}
	for (uint32 i = 0; i < p->links.count; i++)
	{
		if (p->links.items[i].stack != DROPPED)
			p->links.items[links++] = p->links.items[i];
	}
	p->links.count = links;
}

static void
move(uint32 *stack, const uint32 *stacks)
{
	if (*stack != DROPPED)
		*stack = stacks[*stack];
}

void
entries_move(Profile *p, Entries entries, const uint32 *stacks)
{
	for (uint32 i = 0; i < entries.count; i++)
		move(&entries.samples[i].stack, stacks);
	for (uint32 i = 0; i < p->links.count; i++)
		move(&p->links.items[i].stack, stacks);
}

void
require_samples(ProfileDetail detail, const char *asked_for)
{
	if (detail == DETAIL_STACKS)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a merged profile has no %s", asked_for),
				errdetail("A merge holds only the weight of each stack, as "
						  "folded stacks and the result of profile_agg() do."),
				errhint("Filter or tag first, and merge afterwards; or use "
						"profile_concat(), which keeps the samples."));
}
