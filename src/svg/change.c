/*
 * change.c
 *		Which of a diff's changes stand out from the noise of sampling.
 *
 * Two merges do not record how much their profiles varied.  So the only known
 * noise is that of counting: n samples have a standard deviation of the square
 * root of n.  A real workload varies more than that, and the list of changes
 * estimates how much more from the scatter of all the functions.
 */
#include "svg/change.h"

#include <math.h>

#include "analysis/changes/statistics.h"
#include "analysis/identity/origin.h"

/*
 * The thresholds for listing a function.  With a thousand functions, three
 * standard deviations would be reached by chance.
 */
#define MIN_DEVIATIONS 4
#define MIN_RATIO 1.05

/* The scatter is estimated only from this many functions of so many samples. */
#define MIN_SCATTERED 10
#define MIN_SAMPLES 20

static double
scale_factor(const Diff *diff)
{
	return diff_has_scale(diff) ? (double) diff->scale.side[SIDE_B] /
									  (double) diff->scale.side[SIDE_A]
								: 1;
}

double
svg_scaled_before(const Diff *diff, Weights weights)
{
	return (double) weights.side[SIDE_A] * scale_factor(diff);
}

/*
 * The weight of one sample on a side, or 1 if the sample count does not tell.
 */
static double
sample_weight(const Diff *diff, const SvgUnit *unit, int side)
{
	double total = (double) diff->tree->total[ROOT].side[side];
	double samples = (double) diff->samples.side[side];

	/* Samples count time, and say nothing of the allocations beside them. */
	return samples > 0 && !unit->is_bytes ? total / samples : 1;
}

double
svg_deviations(const Diff *diff, const SvgUnit *unit, Weights weights)
{
	double a = svg_scaled_before(diff, weights);
	double b = (double) weights.side[SIDE_B];
	double sample_a = sample_weight(diff, unit, SIDE_A) * scale_factor(diff);
	double sample_b = sample_weight(diff, unit, SIDE_B);

	/* Had nothing changed, each side would have this weight on average. */
	double expected = (a * sample_b + b * sample_a) / (sample_a + sample_b);
	double variance = expected * (sample_a + sample_b);

	if (!diff_has_scale(diff) && a > 0 && b > 0)
		return 0;

	/* One side is empty, so the variance comes from the other's count alone. */
	if (!(variance > 0))
		variance = a * sample_a + b * sample_b;
	return variance > 0 ? fabs(b - a) / sqrt(variance) : 0;
}

/*
 * A library's self weight goes to the nearest caller in the application, if
 * there is one.
 */
static void
add_own_weights(Weights *own, Outline outline, const uint32 *group_of,
				const bool *is_library)
{
	/*
	 * The array starts out with parents.  Each entry is overwritten with the
	 * group that owns the node, and parents come before their children.
	 */
	uint32 *owners = outline_parents(&outline);

	CHECK_FOR_INTERRUPTS();
	owners[ROOT] = NOT_FOUND;
	for (uint32 n = ROOT + 1; n < outline.count; n++)
	{
		uint32 group = group_of[outline.frames[n]];
		uint32 owner;

		/*
		 * A frame without a group has no weight, and neither have its callees.
		 */
		if (unlikely(group == NOT_FOUND))
			group = 0;
		owner = owners[n] = either(is_library[group], owners[owners[n]], group);
		outline.frames[n] = either(owner == NOT_FOUND, group, owner);
	}

	/* Each frame is now the group that gets the node's weight. */
	for (uint32 n = ROOT + 1; n < outline.count; n++)
		own[outline.frames[n]].side[outline.side] += outline_self(&outline, n);
	pfree(owners);
}

/* For each group, its self weight, which an inverted graph's first row has. */
static Weights *
sum_first_row(const FlameGraph *graph)
{
	Weights *own = new_array(Weights, graph->tree->groups.count);

	for (uint32 i = 0; i < graph->boxes.count; i++)
	{
		const Box *box = &graph->boxes.items[i];

		if (box->depth == 1)
			own[box->group] = box->total;
	}
	return own;
}

/* For each group, the weight that is attributed to it. */
static Weights *
sum_own_weights(const FlameGraph *graph)
{
	const CallTree *t = graph->tree;
	bool app_is_marked = profile_marks_application(t->profile, t->group_of);
	bool *is_library = new_array(bool, t->groups.count);
	Weights *own = new_array(Weights, t->groups.count);

	for (uint32 i = 0; i < t->groups.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		is_library[i] = frame_is_library(t->profile, &t->groups.items[i].shown,
										 app_is_marked);
	}
	for (uint32 i = 0; graph->stacks && i < graph->stacks->outlines.count; i++)
	{
		Outline outline = packed_outline(graph->stacks, i);

		add_own_weights(own, outline, t->group_of, is_library);
		outline_free(&outline);
	}
	return own;
}

/*
 * How many times more the functions' changes scatter than counting explains, or
 * 1 if that is unknown.  Most functions are assumed not to have changed, except
 * by a factor that they share, as when one grows and the sides are scaled by
 * their totals.  Medians keep the few that did change out of the estimate.
 */
static double
excess_scatter(const Diff *diff, const SvgUnit *unit, const Weights *own,
			   uint32 group_count)
{
	double *ratios = new_array(double, group_count);
	double *errors = new_array(double, group_count);
	double *values = new_array(double, group_count);
	double shared;
	int count = 0;

	for (uint32 i = 0; i < group_count; i++)
	{
		double a =
			(double) own[i].side[SIDE_A] / sample_weight(diff, unit, SIDE_A);
		double b =
			(double) own[i].side[SIDE_B] / sample_weight(diff, unit, SIDE_B);

		CHECK_FOR_INTERRUPTS();
		if (!(a > 0 && b > 0 && a + b >= MIN_SAMPLES))
			continue;
		/* The logarithm of the counts' ratio, and its standard error. */
		values[count] = ratios[count] = log(b / a);
		errors[count++] = sqrt(1 / a + 1 / b);
	}
	if (count < MIN_SCATTERED)
		return 1;
	shared = median(values, count);
	for (int i = 0; i < count; i++)
		values[i] = fabs(ratios[i] - shared) / errors[i];
	return fmax(1, NORMAL_SCALE * median(values, count));
}

int
svg_find_changes(const FlameGraph *graph, const Diff *diff, const SvgUnit *unit,
				 ChangedFunction *changes)
{
	Weights *own =
		graph->options.inverted ? sum_first_row(graph) : sum_own_weights(graph);
	double scatter = excess_scatter(diff, unit, own, graph->tree->groups.count);
	int count = 0;

	for (; count < MAX_HIGHLIGHTS; count++)
	{
		uint32 best = NOT_FOUND;
		double most = 0;

		for (uint32 i = 0; i < graph->tree->groups.count; i++)
		{
			double a = svg_scaled_before(diff, own[i]);
			double b = (double) own[i].side[SIDE_B];
			double deviations = svg_deviations(diff, unit, own[i]);

			CHECK_FOR_INTERRUPTS();
			if (Max(a, b) < MIN_RATIO * Min(a, b))
				continue;
			if (deviations > most ||
				(deviations == most && best != NOT_FOUND &&
				 calltree_compare_groups(graph->tree, i, best) < 0))
			{
				best = i;
				most = deviations;
			}
		}
		if (most < MIN_DEVIATIONS * scatter)
			break;
		changes[count] = (ChangedFunction){best, own[best]};
		own[best] = (Weights){0};
	}
	return count;
}
