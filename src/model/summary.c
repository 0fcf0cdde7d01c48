/*
 * summary.c
 *		What a profile says of itself as a whole, and how that adds up.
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
