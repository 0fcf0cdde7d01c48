/*
 * subtract.c
 *		What a counter gained between two of its snapshots.
 */
#include "analysis/transform/transform.h"

#include "analysis/merge/metrics.h"

/*
 * The time between the ends of two profiles.  That is when each was taken, both
 * for an instant snapshot and for a profile that covers its process's whole
 * life.
 */
static Extent
time_between(Extent later, Extent earlier)
{
	Extent between = {NO_TIME, NO_TIME,
					  Max(later.duration - earlier.duration, 0),
					  later.profiles};

	if (later.end != NO_TIME && earlier.end != NO_TIME)
	{
		between.start = Min(earlier.end, later.end);
		between.end = Max(earlier.end, later.end);
		between.duration = between.end - between.start;
	}
	return between;
}

static bool
is_listed(Str name, const Str *names, int count)
{
	for (int i = 0; i < count; i++)
	{
		if (str_equal(name, names[i]))
			return true;
	}
	return false;
}

Profile *
subtract(const Value *later, const Value *earlier, const Str *names, int count)
{
	Profile *p = profile_from_summary(&later->summary);
	uint32 targets[MAX_METRICS];

	p->detail = DETAIL_STACKS;
	p->extent = time_between(later->summary.extent, earlier->summary.extent);
	if (p->format != earlier->summary.format)
		p->format = FORMAT_MIXED;

	/* This refuses a name that neither has. */
	for (int i = 0; i < count; i++)
		choose_shared_metric(&later->summary, &earlier->summary, names[i]);
	for (uint32 m = 0; m < earlier->summary.metric_count; m++)
	{
		const MetricTotal *metric = &earlier->summary.metrics[m];

		targets[m] = NOT_FOUND;
		if (names == NULL || is_listed(metric->name, names, count))
			targets[m] = profile_metric(p, metric->name, metric->unit);
	}
	value_add_stacks(earlier, p, targets);

	for (uint32 m = 0; m < p->metrics.count; m++)
	{
		Metric *metric = &p->metrics.items[m];

		CHECK_FOR_INTERRUPTS();
		metric->total = -metric->total;
		for (uint32 n = 0; n < p->stacks.nodes.count; n++)
			metric->stack_weights[n] = -metric->stack_weights[n];
		targets[m] = m;
	}
	value_add_stacks(later, p, targets);
	return p;
}
