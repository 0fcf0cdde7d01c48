/*
 * summary.h
 *		A profile's metrics, totals and time range, and how they are combined.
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

/* The summary points to the profile's strings. */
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
 * Combines one more part's format, extent and default metric into those of the
 * whole, much as a merge does.  The part's default metric is given by
 * its number in the whole.
 */
extern void combine_summary(Profile *whole, bool first, ProfileFormat format,
							Extent extent, uint32 default_metric);

/*
 * When two profiles are combined, whether default metric a is preferred to b.
 */
extern bool default_metric_wins(Str a, Str b);

#endif
