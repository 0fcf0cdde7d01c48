/*
 * summary.h
 *		What a profile says of itself as a whole, and how that adds up.
 */
#ifndef PROFILE_SUMMARY_H
#define PROFILE_SUMMARY_H

#include "model/profile.h"

typedef struct MetricTotal
{
	Str name;
	Str unit;
	int64 total;
} MetricTotal;

/* All that can be known of a profile without looking at its stacks. */
typedef struct Summary
{
	ProfileFormat format;
	ProfileDetail detail;
	Extent extent;
	uint32 metric_count;
	uint32 default_metric;
	MetricTotal *metrics; /* by name */
} Summary;

/* Its strings are the profile's. */
extern Summary summarize_profile(const Profile *p);

/* A profile with this summary's metrics, in their order, but no weight yet. */
extern Profile *profile_from_summary(const Summary *summary);

/* For each metric of the summary, the profile's weights by stack. */
extern int64 **stack_weights_by_name(const Profile *p, const Summary *summary);

/* The number of the metric with this name, or NOT_FOUND. */
extern uint32 summary_find_metric(const Summary *summary, Str name);

/* Widens an extent by another: the union of the ranges, and the sums. */
extern void extent_add(Extent *extent, Extent other);

/*
 * Takes one more part into a whole's format, extent and default metric, as a
 * merge does too.  The part's default is given by its number in the whole.
 */
extern void combine_summary(Profile *whole, bool first, ProfileFormat format,
							Extent extent, uint32 default_metric);

/* Of two profiles' default metrics, whether a should be that of both. */
extern bool default_metric_wins(Str a, Str b);

#endif
