/*
 * diff.c
 *		How a weight changed from side A, before, to side B.
 */
#include "analysis/graph/diff.h"

#include "analysis/kinds/mixed.h"
#include "analysis/merge/metrics.h"
#include "model/timeline.h"
#include "storage/restack.h"

static int64
scale_of(const Value *value, int64 total, ScaleBy scale_by)
{
	switch (scale_by)
	{
		case SCALE_BY_TOTAL:
			return total;
		case SCALE_BY_DURATION:
			return value ? value->summary.extent.duration : 0;
		case SCALE_BY_PROFILES:
			return value ? value->summary.extent.profiles : 0;
		default:
			return 1;
	}
}

static Diff *
build_in_one_unit(const Value *a, const Value *b, Str metric_name,
				  GroupBy group_by, ScaleBy scale_by)
{
	const MetricTotal *metric = choose_shared_metric(
		a ? &a->summary : NULL, b ? &b->summary : NULL, metric_name);
	const Value *sides[2] = {a, b};
	Diff *diff = palloc0(sizeof(Diff));
	Forest *forest;

	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		const Value *value = sides[side];
		uint32 own = value ? summary_find_metric(&value->summary, metric->name)
						   : NOT_FOUND;

		if (own != NOT_FOUND)
			check_same_unit(metric->name, metric->unit,
							value->summary.metrics[own].unit);
	}
	forest = forest_of_pair(a, b, metric);
	for (int side = SIDE_A; side <= SIDE_B; side++)
		diff->scale.side[side] = scale_of(
			sides[side], forest->profile->metrics.items[side].total, scale_by);

	/*
	 * If side B has weight but no duration, its duration is unknown, so there
	 * is no scale.
	 */
	if (scale_by == SCALE_BY_DURATION && diff->scale.side[SIDE_B] == 0 &&
		forest->profile->metrics.items[SIDE_B].magnitude > 0)
		diff->scale.side[SIDE_A] = 0;
	diff->scale_by = scale_by;
	diff->tree = calltree_of_forest(forest, group_by);
	return diff;
}

Diff *
diff_build(const Value *a, const Value *b, Str metric_name, GroupBy group_by,
		   ScaleBy scale_by)
{
	if (a == NULL || b == NULL || !units_differ(&a->summary, &b->summary))
		return build_in_one_unit(a, b, metric_name, group_by, scale_by);
	a = value_settle(a);
	b = value_settle(b);
	return build_in_one_unit(agree_on_units(a, &b->summary),
							 agree_on_units(b, &a->summary), metric_name,
							 group_by, scale_by);
}

void
diff_count_samples(Diff *diff)
{
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		const Value *value = diff->tree->forest->values[side];
		uint32 metric =
			value ? summary_find_metric(&value->summary, SAMPLES) : NOT_FOUND;

		if (metric != NOT_FOUND)
			diff->samples.side[side] = forest_total(value, metric);
	}
}

int128
diff_cross_product(const Diff *diff, Weights weights)
{
	int128 product = (int128) weights.side[SIDE_B] * diff->scale.side[SIDE_A] -
					 (int128) weights.side[SIDE_A] * diff->scale.side[SIDE_B];

	return diff->scale.side[SIDE_A] < 0 ? -product : product;
}

double
diff_delta(const Diff *diff, Weights weights)
{
	return (double) diff_cross_product(diff, weights) /
		   (double) llabs(diff->scale.side[SIDE_A]);
}

DiffStatus
diff_status(const Diff *diff, Weights total)
{
	int128 change;

	if (weights_are_zero(total))
		return STATUS_SAME;
	if (total.side[SIDE_A] == 0)
		return STATUS_ADDED;
	if (total.side[SIDE_B] == 0)
		return STATUS_REMOVED;
	if (!diff_has_scale(diff))
		return STATUS_UNKNOWN;
	change = diff_cross_product(diff, total);
	return change > 0 ? STATUS_GROWN : change < 0 ? STATUS_SHRUNK : STATUS_SAME;
}

const char *
diff_status_name(DiffStatus status)
{
	static const char *const names[] = {
		[STATUS_UNKNOWN] = NULL,  [STATUS_SAME] = "same",
		[STATUS_GROWN] = "grown", [STATUS_SHRUNK] = "shrunk",
		[STATUS_ADDED] = "added", [STATUS_REMOVED] = "removed",
	};

	return names[status];
}
