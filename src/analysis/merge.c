/*
 * merge.c
 *		Sums stored profiles by stack, without unpacking their samples.
 */
#include "analysis/merge.h"

#include "model/concat.h"

Profile *
merge_add(Profile *merged, const Stored *stored)
{
	uint32 targets[MAX_METRICS];
	bool first = merged == NULL;

	if (first)
		merged = profile_create(stored->format, DETAIL_STACKS);
	for (uint32 m = 0; m < stored->metric_count; m++)
		targets[m] = profile_metric(merged, stored->metrics[m].name,
									stored->metrics[m].unit);
	combine_summary(merged, first, stored->format, stored->extent,
					targets[stored->default_metric]);
	stored_add_stacks(stored, merged, targets);
	return merged;
}

void
merge_metric(Profile *into, uint32 target, const Stored *stored, uint32 metric)
{
	uint32 targets[MAX_METRICS];

	for (uint32 m = 0; m < stored->metric_count; m++)
		targets[m] = m == metric ? target : NOT_FOUND;
	stored_add_stacks(stored, into, targets);
}

Profile *
merge_one_metric(const Stored *stored, uint32 metric)
{
	Profile *p = profile_create(stored->format, DETAIL_STACKS);
	const StoredMetric *chosen = &stored->metrics[metric];

	p->extent = stored->extent;
	merge_metric(p, profile_metric(p, chosen->name, chosen->unit), stored,
				 metric);
	return p;
}

uint32
choose_metric(const Stored *stored, Str name)
{
	uint32 metric =
		name.data ? stored_find_metric(stored, name) : stored->default_metric;

	if (metric == NOT_FOUND)
		unknown_option("metric", name, list_metrics(stored, NULL));
	return metric;
}

static void
append_metrics(StringInfo list, const Stored *stored, const Stored *listed)
{
	for (uint32 m = 0; stored && m < stored->metric_count; m++)
	{
		Str name = stored->metrics[m].name;

		if (listed == NULL || stored_find_metric(listed, name) == NOT_FOUND)
			appendStringInfo(list, "%s\"%s\"", list->len > 0 ? ", " : "",
							 str_for_message(name));
	}
}

char *
list_metrics(const Stored *a, const Stored *b)
{
	StringInfoData list;

	initStringInfo(&list);
	append_metrics(&list, a, NULL);
	append_metrics(&list, b, a);
	return list.data;
}
