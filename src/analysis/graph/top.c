/*
 * top.c
 *		Sums over a profile's stacks: by function, and by caller and callee.
 */
#include "analysis/graph/top.h"

/* How often a tally occurs on the path from the root to the current stack. */
typedef struct OnPath
{
	uint32 times;
	Weights passed; /* the running total when it first entered the path */
} OnPath;

/*
 * Adds each stack to its tally, or to none for NOT_FOUND.  A depth-first walk
 * keeps a running total of weight.  A tally's total is how much that grows
 * while the tally is on the path, so recursion is counted once.
 */
static void
add_stacks(Tallies *tallies, const uint32 *tally_of)
{
	const Tree *stacks = &tallies->tree->profile->stacks;
	const TreeNode *nodes = stacks->nodes.items;
	uint32 *order = tree_any_depth_first(stacks);
	OnPath *on_path = new_array(OnPath, tallies->list.count);
	Tally *list = tallies->list.items;
	Weights passed = {0};

	for (uint32 i = 1; i < stacks->nodes.count; i++)
	{
		uint32 node = order[i];
		uint32 tally = tally_of[node];
		uint32 next_parent =
			i + 1 < stacks->nodes.count ? nodes[order[i + 1]].parent : ROOT;
		Weights self = calltree_stack_weights(tallies->tree, node);

		CHECK_FOR_INTERRUPTS();
		if (tally != NOT_FOUND)
		{
			weights_add(&list[tally].self, self);
			if (on_path[tally].times++ == 0)
				on_path[tally].passed = passed;
		}
		weights_add(&passed, self);

		for (; node != next_parent; node = nodes[node].parent)
		{
			tally = tally_of[node];
			if (tally != NOT_FOUND && --on_path[tally].times == 0)
				weights_add(&list[tally].total,
							weights_less(passed, on_path[tally].passed));
		}
	}
}

static Tallies *
tally_groups(const CallTree *t, const Diff *diff, IdComparator compare)
{
	Tallies *tallies = palloc0(sizeof(Tallies));
	const Tree *stacks = &t->profile->stacks;
	uint32 *tally_of = new_array(uint32, stacks->nodes.count);

	tallies->tree = t;
	tallies->diff = diff;
	for (uint32 group = 0; group < t->groups.count; group++)
		VECTOR_PUSH(tallies->list) = (Tally){.group = group};
	for (uint32 n = 1; n < stacks->nodes.count; n++)
		tally_of[n] = t->group_of[stacks->nodes.items[n].frame];
	add_stacks(tallies, tally_of);
	tallies->order = sorted_ids(tallies->list.count, compare, tallies);
	return tallies;
}

static int
compare_ranks(const Tallies *tallies, uint32 a, uint32 b)
{
	const Group *groups = tallies->tree->groups.items;

	return COMPARE(groups[a].rank, groups[b].rank);
}

static int
compare_self(uint32 first, uint32 second, const void *arg)
{
	const Tallies *tallies = arg;
	const Tally *a = &tallies->list.items[first];
	const Tally *b = &tallies->list.items[second];

	DECIDE_BY(COMPARE(b->self.side[SIDE_A], a->self.side[SIDE_A]));
	DECIDE_BY(COMPARE(b->total.side[SIDE_A], a->total.side[SIDE_A]));
	return compare_ranks(tallies, a->group, b->group);
}

Tallies *
top_functions(const CallTree *t)
{
	return tally_groups(t, NULL, compare_self);
}

/* Without a scale, the plain difference still gives a useful order. */
static int128
size_of_change(const Diff *diff, Weights weights)
{
	int128 change = diff_has_scale(diff)
						? diff_cross_product(diff, weights)
						: (int128) weights.side[SIDE_B] - weights.side[SIDE_A];

	return change < 0 ? -change : change;
}

static int
compare_changes(uint32 first, uint32 second, const void *arg)
{
	const Tallies *tallies = arg;
	const Diff *diff = tallies->diff;
	const Tally *a = &tallies->list.items[first];
	const Tally *b = &tallies->list.items[second];

	DECIDE_BY(
		COMPARE(size_of_change(diff, b->self), size_of_change(diff, a->self)));
	DECIDE_BY(COMPARE(size_of_change(diff, b->total),
					  size_of_change(diff, a->total)));
	return compare_ranks(tallies, a->group, b->group);
}

Tallies *
top_changes(const Diff *diff)
{
	return tally_groups(diff->tree, diff, compare_changes);
}

static int
compare_calls(uint32 first, uint32 second, const void *arg)
{
	const Tallies *tallies = arg;
	const Tally *a = &tallies->list.items[first];
	const Tally *b = &tallies->list.items[second];

	DECIDE_BY(COMPARE(b->total.side[SIDE_A], a->total.side[SIDE_A]));
	DECIDE_BY(compare_ranks(tallies, a->caller, b->caller));
	return compare_ranks(tallies, a->group, b->group);
}

Tallies *
top_calls(const CallTree *t)
{
	const Tree *stacks = &t->profile->stacks;
	const TreeNode *nodes = stacks->nodes.items;
	Tallies *tallies = palloc0(sizeof(Tallies));
	uint32 *tally_of = new_array(uint32, stacks->nodes.count);
	IdMap pairs = {0};

	tallies->tree = t;
	for (uint32 n = 1; n < stacks->nodes.count; n++)
	{
		Tally call;
		uint32 *number;

		CHECK_FOR_INTERRUPTS();
		tally_of[n] = NOT_FOUND;
		if (nodes[n].parent == ROOT || !t->weighted[n])
			continue;
		call = (Tally){t->group_of[nodes[nodes[n].parent].frame],
					   t->group_of[nodes[n].frame]};
		if (call.caller == call.group && calltree_collapses(t))
			continue;
		number = idmap_slot(&pairs, id_pair(call.caller, call.group));
		if (*number == NOT_FOUND)
		{
			*number = tallies->list.count;
			VECTOR_PUSH(tallies->list) = call;
		}
		tally_of[n] = *number;
	}
	add_stacks(tallies, tally_of);
	tallies->order = sorted_ids(tallies->list.count, compare_calls, tallies);
	return tallies;
}
