/*
 * change.c
 *		Which of a diff's changes stand out from the noise of sampling.
 *
 * Two merges do not record how much their profiles varied.  So the only known
 * noise is that of counting: n samples have a standard deviation of the square
 * root of n.
 */
#include "svg/change.h"

#include <math.h>

#include "analysis/identity/origin.h"

/*
 * The thresholds for a finding.  With a thousand functions, three standard
 * deviations would be reached by chance.
 */
#define MIN_DEVIATIONS 4
#define MIN_RATIO 1.05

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
sample_weight(const Diff *diff, const Unit *unit, int side)
{
	double total = (double) diff->tree->total[ROOT].side[side];
	double samples = (double) diff->samples.side[side];

	/* Samples count time, and say nothing of the allocations beside them. */
	return samples > 0 && !unit->is_bytes ? total / samples : 1;
}

double
svg_deviations(const Diff *diff, const Unit *unit, Weights weights)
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
 * For each group, the weight that is attributed to it.  A library's self weight
 * goes to the nearest caller in the application, if there is one.  In an
 * inverted graph, the self weights are the first row.
 */
static Weights *
sum_own_weights(const FlameGraph *graph)
{
	const Profile *p = graph->tree->profile;
	const Box *boxes = graph->boxes.items;
	bool app_is_marked = profile_marks_application(p, graph->tree->group_of);
	bool *is_library = new_array(bool, graph->tree->groups.count);
	Weights *own = new_array(Weights, graph->tree->groups.count);
	uint32 *owners = new_array(uint32, graph->boxes.count); /* or ROOT */

	for (uint32 i = 0; i < graph->tree->groups.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		is_library[i] = frame_is_library(p, &graph->tree->groups.items[i].shown,
										 app_is_marked);
	}
	for (uint32 i = 1; i < graph->boxes.count; i++)
	{
		const Box *box = &boxes[i];
		uint32 callers = owners[box->parent];

		CHECK_FOR_INTERRUPTS();
		if (graph->options.inverted)
			owners[i] = box->depth == 1 ? i : callers;
		else
			owners[i] = is_library[box->group] ? callers : i;
		weights_add(&own[boxes[owners[i] == ROOT ? i : owners[i]].group],
					box->self);
	}
	return own;
}

int
svg_find_changes(const FlameGraph *graph, const Diff *diff, const Unit *unit,
				 Finding *findings)
{
	Weights *own = sum_own_weights(graph);
	int count = 0;

	for (; count < MAX_FINDINGS; count++)
	{
		uint32 best = NOT_FOUND;
		double most = 0;

		for (uint32 i = 0; i < graph->tree->groups.count; i++)
		{
			double a = svg_scaled_before(diff, own[i]);
			double b = (double) own[i].side[SIDE_B];
			double deviations = svg_deviations(diff, unit, own[i]);

			CHECK_FOR_INTERRUPTS();
			if (deviations > most && Max(a, b) >= MIN_RATIO * Min(a, b))
			{
				best = i;
				most = deviations;
			}
		}
		if (most < MIN_DEVIATIONS)
			break;
		findings[count] = (Finding){best, own[best]};
		own[best] = (Weights){0};
	}
	return count;
}
