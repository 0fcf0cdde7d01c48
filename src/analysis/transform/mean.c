/*
 * mean.c
 *		Turns the sums of levels, such as memory in use, into their means.
 */
#include "analysis/transform/transform.h"

#include "analysis/kinds/table.h"

/*
 * Weights are integers, so each stack passes its remainder on to the next.  No
 * stack is then off by 1 or more, and neither is the total, however many stacks
 * have a mean below 1.
 */
static void
divide(Metric *metric, uint32 node_count, int64 divisor)
{
	int64 remainder = 0;

	metric->total = metric->magnitude = 0;
	for (uint32 n = 0; n < node_count; n++)
	{
		int64 *weight = &metric->stack_weights[n];
		int64 dividend = *weight + remainder;

		remainder = dividend % divisor;
		*weight = dividend / divisor;
		metric->total += *weight;
		metric->magnitude += llabs(*weight);
	}
}

Profile *
average_levels(const Value *value, Str kind)
{
	const Summary *summary = &value->summary;
	Profile *p = profile_from_summary(summary);
	uint32 targets[MAX_METRICS];

	p->detail = DETAIL_STACKS;
	p->extent.profiles = 1;
	for (uint32 m = 0; m < summary->metric_count; m++)
		targets[m] = m;
	value_add_stacks(value, p, targets);
	for (uint32 m = 0; m < summary->metric_count; m++)
	{
		CHECK_FOR_INTERRUPTS();
		if (is_level(kind, summary->metrics[m].name))
			divide(&p->metrics.items[m], p->stacks.nodes.count,
				   Max(summary->extent.profiles, 1));
	}
	return p;
}
