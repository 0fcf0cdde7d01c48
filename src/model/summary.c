/*
 * summary.c
 *		A profile's metrics, totals and time range, and how they are combined.
 */
#include "model/summary.h"

#include "model/timeline.h"

void
extent_add(Extent *extent, Extent other)
{
	if (other.start != NO_TIME)
	{
		if (extent->start == NO_TIME || other.start < extent->start)
			extent->start = other.start;
		extent->end = Max(extent->end, other.end);
	}
	if (pg_add_s64_overflow(extent->duration, other.duration,
							&extent->duration) ||
		pg_add_s64_overflow(extent->profiles, other.profiles,
							&extent->profiles))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("summed duration or count of profiles is out of range"),
				errdetail("Durations may add up to 292 years."));
}

bool
default_metric_wins(Str a, Str b)
{
	return str_equal(a, SAMPLES) ||
		   (!str_equal(b, SAMPLES) && str_compare(a, b) < 0);
}

void
combine_summary(Profile *whole, bool first, ProfileFormat format, Extent extent,
				uint32 default_metric)
{
	const Metric *metrics = whole->metrics.items;

	if (first)
		whole->extent = extent;
	else
		extent_add(&whole->extent, extent);
	if (whole->format != format)
		whole->format = FORMAT_MIXED;
	if (first || default_metric_wins(
					 string_at(whole, metrics[default_metric].name),
					 string_at(whole, metrics[whole->default_metric].name)))
		whole->default_metric = default_metric;
}

uint32
summary_find_metric(const Summary *summary, Str name)
{
	for (uint32 i = 0; i < summary->metric_count; i++)
	{
		if (str_equal(summary->metrics[i].name, name))
			return i;
	}
	return NOT_FOUND;
}

static int
compare_metrics(uint32 a, uint32 b, const void *arg)
{
	const Profile *p = arg;

	return compare_strings(p, p->metrics.items[a].name,
						   p->metrics.items[b].name);
}

Summary
summarize_profile(const Profile *p)
{
	uint32 *order = sorted_ids(p->metrics.count, compare_metrics, p);
	Summary summary = {p->format, p->detail, p->extent, p->metrics.count,
					   .metrics = new_array(MetricTotal, p->metrics.count)};

	for (uint32 i = 0; i < p->metrics.count; i++)
	{
		const Metric *metric = &p->metrics.items[order[i]];

		summary.metrics[i] =
			(MetricTotal){string_at(p, metric->name),
						  string_at(p, metric->unit), metric->total};
		if (order[i] == p->default_metric)
			summary.default_metric = i;
	}
	return summary;
}

Profile *
profile_from_summary(const Summary *summary)
{
	Profile *p = profile_create(summary->format, summary->detail);

	p->extent = summary->extent;
	for (uint32 m = 0; m < summary->metric_count; m++)
		profile_append_metric(p, summary->metrics[m].name,
							  summary->metrics[m].unit);
	p->default_metric = summary->default_metric;
	return p;
}

int64 **
stack_weights_by_name(const Profile *p, const Summary *summary)
{
	int64 **weights = new_array(int64 *, summary->metric_count);

	for (uint32 m = 0; m < summary->metric_count; m++)
		weights[m] =
			p->metrics.items[profile_find_metric(p, summary->metrics[m].name)]
				.stack_weights;
	return weights;
}
