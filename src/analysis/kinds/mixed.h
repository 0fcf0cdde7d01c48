/*
 * mixed.h
 *		Reconciles the metrics of profile_by_kind() with those of other rows.
 *
 * A store may have both: rows that were inserted with SQL or by version 1.1,
 * and rows from profile_by_kind().  The latter may have another default metric,
 * or another unit.
 */
#ifndef PROFILE_ANALYSIS_KINDS_MIXED_H
#define PROFILE_ANALYSIS_KINDS_MIXED_H

#include "storage/value.h"

/* Whether a metric has another unit in one than in the other. */
extern bool units_differ(const Summary *a, const Summary *b);

/*
 * The value with those metrics in standard form whose units differ from the
 * other's, where doing this to both makes them agree.  If there is no such
 * metric, it returns its argument.
 */
extern const Value *agree_on_units(const Value *value, const Summary *other);

/* Whether that would change a value with the first summary. */
extern bool must_agree_on_units(const Summary *own, const Summary *other);

/*
 * Whether a merge prefers default metric a to b.  It is default_metric_wins(),
 * except that "cpu" and "wall" yield to the metrics that they are computed
 * from, since only those are in all rows.
 */
extern bool merged_default_wins(Str a, Str b);

/* Default metrics of the same clock give a function the same share. */
typedef enum MetricClock
{
	CLOCK_NONE,
	CLOCK_OF_SAMPLES, /* CPU time, or what the metric "samples" counts */
	CLOCK_OF_WALL
} MetricClock;

extern MetricClock default_clock(const Summary *summary);

#endif
