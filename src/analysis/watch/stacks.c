/*
 * stacks.c
 *		The stacks of some periods, as functions of a history.
 */
#include "analysis/watch/stacks.h"

#include "analysis/graph/calltree.h"

static void
add_merge(Paths *paths, const History *h, const Calendar *calendar,
		  const Value *merge, uint32 metric)
{
	double divisor =
		(double) (h->is_snapshot ? merge->summary.extent.profiles
								 : merge->summary.metrics[metric].total);
	CallTree *t =
		calltree_of_forest(forest_of_value(merge, metric), GROUP_BY_FUNCTION);
	uint32 *function_of;
	uint32 *node_of;

	calltree_grow(t);
	function_of = new_array(uint32, t->groups.count);
	for (uint32 g = 0; g < t->groups.count; g++)
	{
		uint32 f = history_function(h, t->profile, &t->groups.items[g].key);

		function_of[g] = f != NOT_FOUND && calendar->series[SERIES_OF(f, false)]
							 ? f
							 : NOT_FOUND;
	}

	node_of = new_array(uint32, t->tree.nodes.count);
	for (uint32 n = ROOT + 1; n < t->tree.nodes.count; n++)
	{
		const TreeNode *node = &t->tree.nodes.items[n];
		uint32 f = function_of[node->frame];

		CHECK_FOR_INTERRUPTS();
		node_of[n] = f == NOT_FOUND
						 ? node_of[node->parent]
						 : paths_call(paths, node_of[node->parent], f);
		paths->nodes.items[node_of[n]].weight[0] +=
			(double) t->self[n].side[SIDE_A] / divisor;
	}
}

Stacks *
stacks_of_merge(const History *h, const Calendar *calendar, Range periods,
				const Value *merge)
{
	Paths *paths = paths_create(CurrentMemoryContext);
	Stacks *s = new_array(Stacks, 1);

	for (uint32 m = 0; m < merge->summary.metric_count; m++)
	{
		if (str_equal(merge->summary.metrics[m].name, h->metric) &&
			merge->summary.metrics[m].total > 0)
			add_merge(paths, h, calendar, merge, m);
	}
	paths_prune(paths, (int64[]){1, 1});
	*s = (Stacks){periods, h->function_count, paths->nodes.count,
				  paths->tree.items, paths->nodes.items};
	return s;
}

bool *
stacks_in_series(const Stacks *s, uint32 series)
{
	bool *inside = new_array(bool, s->count);

	CHECK_FOR_INTERRUPTS();
	for (uint32 n = ROOT + 1; n < s->count; n++)
		inside[n] = s->nodes[n].frame == FUNCTION_OF(series) ||
					(!IS_SELF(series) && inside[s->nodes[n].parent]);
	return inside;
}

static void
add_portion(Portion *portion, double weight, uint32 depth)
{
	portion->weight += weight;
	if (portion->weight > 0)
		portion->depth += (depth - portion->depth) * weight / portion->weight;
}

Portion *
portions_of(const Stacks *s, const bool *is_marked)
{
	Portion *portions = new_array(Portion, 2 * s->function_count);
	double *below = new_array(double, s->count);

	CHECK_FOR_INTERRUPTS();
	for (uint32 n = s->count - 1; n > ROOT; n--)
	{
		const TreeNode *node = &s->nodes[n];
		double self = is_marked[n] ? self_at(s, n) : 0;

		below[n] += self;
		below[node->parent] += below[n];
		add_portion(&portions[SERIES_OF(node->frame, true)], self, node->depth);
		if (s->paths[n].outermost)
			add_portion(&portions[SERIES_OF(node->frame, false)], below[n],
						node->depth);
	}
	pfree(below);
	return portions;
}

static int
compare_leaves(uint32 a, uint32 b, const void *arg)
{
	const Stacks *s = arg;

	return COMPARE(s->nodes[a].frame, s->nodes[b].frame);
}

/* What one function has of all leaves so far, and of the latest leaf. */
typedef struct Composition
{
	double total;
	double squares;
	uint32 leaf;
	double of_leaf;
} Composition;

double *
concentrations_of(const Stacks *s)
{
	uint32 *order = sorted_ids(s->count, compare_leaves, s);
	Composition *compositions = new_array(Composition, s->function_count);
	double *result = new_array(double, s->function_count);

	for (uint32 i = 0; i < s->count; i++)
	{
		uint32 leaf = s->nodes[order[i]].frame;
		double weight = self_at(s, order[i]);

		CHECK_FOR_INTERRUPTS();
		for (uint32 n = order[i]; n != ROOT && weight > 0;
			 n = s->nodes[n].parent)
		{
			Composition *m = &compositions[s->nodes[n].frame];

			if (!s->paths[n].outermost)
				continue;
			if (m->leaf != leaf)
				*m = (Composition){m->total, m->squares, leaf};
			m->squares += weight * (weight + 2 * m->of_leaf);
			m->of_leaf += weight;
			m->total += weight;
		}
	}
	for (uint32 f = 0; f < s->function_count; f++)
	{
		const Composition *m = &compositions[f];

		result[f] = m->total > 0 ? m->squares / (m->total * m->total) : 1;
	}
	return result;
}
