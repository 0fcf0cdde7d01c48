/*
 * top.c
 *		Sums over a profile's stacks: by function, and by caller and callee.
 */
#include "analysis/graph/top.h"

/* One for each group.  A name's first group tracks the calls of that name. */
typedef struct NameUse
{
	uint32 first;
	uint32 outermost; /* the group of the outermost call on the present path */
	uint64 until;	  /* the end of that call's nodes */
} NameUse;

typedef struct Tallying
{
	Tallies *tallies;
	IdMap pairs;   /* for calls: the tally of a caller and a callee */
	IdMap by_name; /* for sums: the first group of a name */
	VECTOR(NameUse) names;
} Tallying;

static void
add_groups(const Outline *outline, void *arg)
{
	Tallying *tallying = arg;
	Tallies *tallies = tallying->tallies;
	const Outline o = *outline; /* a copy stays in registers */
	const uint32 *group_of = tallies->tree->group_of;
	uint64 nodes_before = tallies->nodes_before;
	Tally *list;

	for (uint32 g = tallies->list.count; g < tallies->tree->groups.count; g++)
		VECTOR_PUSH(tallies->list) = (Tally){.group = g};
	list = tallies->list.items;
	CHECK_FOR_INTERRUPTS();
	for (uint32 n = ROOT + 1; n < o.count; n++)
	{
		uint32 group = group_of[o.frames[n]];

		if (likely(group != NOT_FOUND))
			tally_node(&list[group], &o, n, nodes_before);
	}
	tallies->nodes_before += o.count;
}

static void
add_groups_and_namesakes(const Outline *outline, void *arg)
{
	Tallying *tallying = arg;
	const CallTree *t = tallying->tallies->tree;
	const Outline o = *outline;
	uint64 nodes_before = tallying->tallies->nodes_before;

	add_groups(outline, arg);
	for (uint32 g = tallying->names.count; g < t->groups.count; g++)
	{
		uint32 *first =
			idmap_slot(&tallying->by_name, t->groups.items[g].key.name);

		*first = Min(*first, g);
		VECTOR_PUSH(tallying->names) = (NameUse){*first};
	}
	for (uint32 n = ROOT + 1; n < o.count; n++)
	{
		uint32 group = t->group_of[o.frames[n]];
		NameUse *use;

		if (unlikely(group == NOT_FOUND))
			continue;
		use = &tallying->names.items[tallying->names.items[group].first];
		if (nodes_before + n >= use->until)
		{
			use->outermost = group;
			use->until = nodes_before + o.ends[n];
		}
		else if (use->outermost != group && outline_has_weight(&o, n))
			tallying->tallies->list.items[group].is_below_namesake = true;
	}
}

static void
add_calls(const Outline *outline, void *arg)
{
	Tallying *tallying = arg;
	Tallies *tallies = tallying->tallies;
	const CallTree *t = tallies->tree;
	uint32 *parents = outline_parents(outline);

	for (uint32 n = ROOT + 1; n < outline->count; n++)
	{
		Tally call;
		uint32 *number;

		CHECK_FOR_INTERRUPTS();
		if (parents[n] == ROOT || !outline_has_weight(outline, n))
			continue;
		call = (Tally){t->group_of[outline->frames[parents[n]]],
					   t->group_of[outline->frames[n]]};
		if (call.caller == call.group && calltree_collapses(t))
			continue;
		number = idmap_slot(&tallying->pairs, id_pair(call.caller, call.group));
		if (*number == NOT_FOUND)
		{
			*number = tallies->list.count;
			VECTOR_PUSH(tallies->list) = call;
		}
		tally_node(&tallies->list.items[*number], outline, n,
				   tallies->nodes_before);
	}
	tallies->nodes_before += outline->count;
	pfree(parents);
}

static Tallies *
tally(CallTree *t, const Diff *diff, OutlineReader add)
{
	Tallies *tallies = palloc(sizeof(Tallies));

	calltree_drop_lines(t);
	do
		*tallies = (Tallies){t, diff};
	while (!calltree_read(t, add, &(Tallying){tallies}));
	return tallies;
}

static Tallies *
in_order(Tallies *tallies, IdComparator compare)
{
	tallies->order = sorted_ids(tallies->list.count, compare, tallies);
	return tallies;
}

static int
compare_self(uint32 first, uint32 second, const void *arg)
{
	const Tallies *tallies = arg;
	const Tally *a = &tallies->list.items[first];
	const Tally *b = &tallies->list.items[second];

	DECIDE_BY(COMPARE(b->self.side[SIDE_A], a->self.side[SIDE_A]));
	DECIDE_BY(COMPARE(b->total.side[SIDE_A], a->total.side[SIDE_A]));
	return calltree_compare_groups(tallies->tree, a->group, b->group);
}

Tallies *
top_functions(CallTree *t)
{
	return in_order(tally(t, NULL, add_groups), compare_self);
}

Tallies *
top_functions_for_sums(CallTree *t)
{
	return tally(t, NULL, add_groups_and_namesakes);
}

Tallies *
top_begin(const MetricTotal *metric)
{
	MetricTotal own = {copy_str(metric->name), copy_str(metric->unit)};
	Tallies *tallies = new_array(Tallies, 1);

	tallies->tree =
		calltree_of_forest(forest_of_pair(NULL, NULL, &own), GROUP_BY_FUNCTION);
	calltree_drop_lines(tallies->tree);
	return tallies;
}

void
top_add(Outline outline, void *arg)
{
	Tallying tallying = {arg};

	calltree_pass(outline, &(CallTreePass){tallying.tallies->tree, add_groups,
										   &tallying});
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
	return calltree_compare_groups(tallies->tree, a->group, b->group);
}

Tallies *
top_changes(const Diff *diff)
{
	return in_order(tally(diff->tree, diff, add_groups), compare_changes);
}

static int
compare_calls(uint32 first, uint32 second, const void *arg)
{
	const Tallies *tallies = arg;
	const Tally *a = &tallies->list.items[first];
	const Tally *b = &tallies->list.items[second];

	DECIDE_BY(COMPARE(b->total.side[SIDE_A], a->total.side[SIDE_A]));
	DECIDE_BY(calltree_compare_groups(tallies->tree, a->caller, b->caller));
	return calltree_compare_groups(tallies->tree, a->group, b->group);
}

Tallies *
top_calls(CallTree *t)
{
	return in_order(tally(t, NULL, add_calls), compare_calls);
}
