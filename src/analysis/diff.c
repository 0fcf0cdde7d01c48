/*
 * diff.c
 *		How a weight changed from side A, before, to side B.
 */
#include "analysis/diff.h"

#include "analysis/merge.h"
#include "model/concat.h"
#include "model/timeline.h"

static Str
default_name(const Stored *stored)
{
	return stored->metrics[stored->default_metric].name;
}

/* The metric to compare.  A side that lacks it counts zero. */
static const StoredMetric *
choose_shared_metric(const Stored *a, const Stored *b, Str name)
{
	if (name.data == NULL)
		name = default_name(
			b == NULL ||
					(a && default_metric_wins(default_name(a), default_name(b)))
				? a
				: b);
	if (a && stored_find_metric(a, name) != NOT_FOUND)
		return &a->metrics[stored_find_metric(a, name)];
	if (b && stored_find_metric(b, name) != NOT_FOUND)
		return &b->metrics[stored_find_metric(b, name)];
	unknown_option("metric", name, list_metrics(a, b));
}

static int64
scale_of(const Stored *stored, int64 total, ScaleBy scale_by)
{
	switch (scale_by)
	{
		case SCALE_BY_TOTAL:
			return total;
		case SCALE_BY_DURATION:
			return stored ? stored->extent.duration : 0;
		case SCALE_BY_PROFILES:
			return stored ? stored->extent.profiles : 0;
		default:
			return 1;
	}
}

Diff *
diff_build(const Stored *a, const Stored *b, Str metric_name, GroupBy group_by,
		   ScaleBy scale_by)
{
	const StoredMetric *metric = choose_shared_metric(a, b, metric_name);
	const Stored *sides[2] = {a, b};
	Profile *both = profile_create(FORMAT_MIXED, DETAIL_STACKS);
	Diff *diff = palloc0(sizeof(Diff));

	/* The sides are two metrics of one profile.  Only A's name is shown. */
	profile_metric(both, metric->name, metric->unit);
	profile_metric(both,
				   str_equal(metric->name, STR("b")) ? STR("B") : STR("b"),
				   metric->unit);
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		const Stored *stored = sides[side];
		uint32 own =
			stored ? stored_find_metric(stored, metric->name) : NOT_FOUND;
		uint32 samples =
			stored ? stored_find_metric(stored, SAMPLES) : NOT_FOUND;

		if (own != NOT_FOUND)
		{
			/* This refuses a second unit. */
			profile_metric(both, metric->name, stored->metrics[own].unit);
			merge_metric(both, side, stored, own);
		}
		if (samples != NOT_FOUND)
			diff->samples.side[side] = stored->metrics[samples].total;
		diff->scale.side[side] =
			scale_of(stored, both->metrics.items[side].total, scale_by);
	}

	/* Weight that took no time is of unknown duration, so there is no ratio. */
	if (scale_by == SCALE_BY_DURATION && diff->scale.side[SIDE_B] == 0 &&
		both->metrics.items[SIDE_B].magnitude > 0)
		diff->scale.side[SIDE_A] = 0;
	diff->scale_by = scale_by;
	diff->tree = calltree_build(both, SIDE_A, SIDE_B, group_by);
	return diff;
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
