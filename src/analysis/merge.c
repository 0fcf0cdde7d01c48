/*
 * merge.c
 *		Sums stored profiles by stack, without unpacking their samples.
 */
#include "analysis/merge.h"

Profile *
merge_add(Profile *merged, const Stored *stored)
{
	uint32 targets[MAX_METRICS];
	bool first = merged == NULL;

	if (first)
		merged = profile_create(stored->summary.format, DETAIL_STACKS);
	for (uint32 m = 0; m < stored->summary.metric_count; m++)
		targets[m] = profile_metric(merged, stored->summary.metrics[m].name,
									stored->summary.metrics[m].unit);
	combine_summary(merged, first, stored->summary.format,
					stored->summary.extent,
					targets[stored->summary.default_metric]);
	stored_add_stacks(stored, merged, targets);
	return merged;
}

void
merge_metric(Profile *into, uint32 target, const Stored *stored, uint32 metric)
{
	uint32 targets[MAX_METRICS];

	for (uint32 m = 0; m < stored->summary.metric_count; m++)
		targets[m] = m == metric ? target : NOT_FOUND;
	stored_add_stacks(stored, into, targets);
}

Profile *
merge_one_metric(const Stored *stored, uint32 metric)
{
	Profile *p = profile_create(stored->summary.format, DETAIL_STACKS);
	const MetricTotal *chosen = &stored->summary.metrics[metric];

	p->extent = stored->summary.extent;
	merge_metric(p, profile_metric(p, chosen->name, chosen->unit), stored,
				 metric);
	return p;
}
