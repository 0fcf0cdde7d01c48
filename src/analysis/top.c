/*
 * top.c
 *		Sums over a call tree: by function, and by caller and callee.
 */
#include "analysis/top.h"

/*
 * Adds each node to its tally, or to none for NOT_FOUND.  A node's total is
 * left out where an ancestor has added it to the same tally already.
 */
static void
add_nodes(Tallies *tallies, const uint32 *tally_of)
{
	const CallTree *t = tallies->tree;
	const TreeNode *nodes = t->tree.nodes.items;
	uint32 *order = calltree_alphabetical(t);
	uint32 *on_path = new_array(uint32, tallies->list.count);

	for (uint32 i = 1; i < t->tree.nodes.count; i++)
	{
		uint32 node = order[i];
		Tally *tally;

		CHECK_FOR_INTERRUPTS();
		for (uint32 left = order[i - 1]; left != nodes[node].parent;
			 left = nodes[left].parent)
		{
			if (tally_of[left] != NOT_FOUND)
				on_path[tally_of[left]]--;
		}
		if (tally_of[node] == NOT_FOUND)
			continue;
		tally = &tallies->list.items[tally_of[node]];
		weights_add(&tally->self, t->self[node]);
		if (on_path[tally_of[node]]++ == 0)
			weights_add(&tally->total, t->total[node]);
	}
}

static Tallies *
tally_groups(const CallTree *t, const Diff *diff, IdComparator compare)
{
	Tallies *tallies = palloc0(sizeof(Tallies));
	uint32 *tally_of = new_array(uint32, t->tree.nodes.count);

	tallies->tree = t;
	tallies->diff = diff;
	for (uint32 group = 0; group < t->groups.count; group++)
		VECTOR_PUSH(tallies->list) = (Tally){.group = group};
	for (uint32 n = 1; n < t->tree.nodes.count; n++)
		tally_of[n] = t->tree.nodes.items[n].frame;
	add_nodes(tallies, tally_of);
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
	const TreeNode *nodes = t->tree.nodes.items;
	Tallies *tallies = palloc0(sizeof(Tallies));
	uint32 *tally_of = new_array(uint32, t->tree.nodes.count);
	IdMap pairs = {0};

	tallies->tree = t;
	for (uint32 n = 1; n < t->tree.nodes.count; n++)
	{
		Tally call = {nodes[nodes[n].parent].frame, nodes[n].frame};
		uint32 *number;

		CHECK_FOR_INTERRUPTS();
		tally_of[n] = NOT_FOUND;
		if (nodes[n].parent == ROOT)
			continue;
		number = idmap_slot(&pairs, id_pair(call.caller, call.group));
		if (*number == NOT_FOUND)
		{
			*number = tallies->list.count;
			VECTOR_PUSH(tallies->list) = call;
		}
		tally_of[n] = *number;
	}
	add_nodes(tallies, tally_of);
	tallies->order = sorted_ids(tallies->list.count, compare_calls, tallies);
	return tallies;
}
