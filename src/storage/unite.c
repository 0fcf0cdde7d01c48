/*
 * unite.c
 *		Interns the stacks of parts, for what needs their union.
 */
#include "storage/unite.h"

#include "storage/sections.h"
#include "storage/thin_parts.h"

static void
add_plain(const Part *part, const Summary *summary, Profile *into,
		  const uint32 *targets)
{
	const Stored *plain = part_open(part);
	uint32 own[MAX_METRICS];

	for (uint32 m = 0; m < plain->summary.metric_count; m++)
		own[m] = targets[summary_find_metric(summary,
											 plain->summary.metrics[m].name)];
	stored_add_stacks(plain, into, own);
}

static void
add_thin(PartList thin, const Summary *summary, Profile *into,
		 const uint32 *targets)
{
	PartStacks stacks = thin_parts_stacks(thin, summary, targets);
	StackList list = stacks.list;
	StackMap *map =
		stack_map_create(stacks.profile, into, false, (StackRule){0});

	map_stacks(map, list.nodes, list.count, list.nodes);
	for (uint32 m = 0; m < summary->metric_count; m++)
	{
		if (targets[m] != NOT_FOUND)
			stack_list_weigh(into, targets[m], list.nodes, list.weights[m],
							 list.count);
	}
	stack_map_free(map);
	part_stacks_free(&stacks);
}

/* Adds the whole tree of the symbols, which is faster than stack by stack. */
static void
add_many_thin(PartList thin, const Summary *summary, Profile *into,
			  const uint32 *targets)
{
	const Stored *symbols = thin.items->symbols->inner;
	StoredStacks stacks = get_frames_and_stacks(symbols, into, false);

	for (uint32 m = 0; m < summary->metric_count; m++)
	{
		int64 *sums;

		if (targets[m] == NOT_FOUND)
			continue;
		sums = thin_parts_sum(thin, summary->metrics[m].name).weights;
		stack_list_weigh(into, targets[m], stacks.stacks, sums,
						 symbols->stacks);
		pfree(sums);
	}
	free_stacks(&stacks);
}

void
unite_in_profile(PartList parts, const Summary *summary, Profile *into,
				 const uint32 *targets)
{
	while (parts.count > 0)
	{
		PartList taken = parts_take(&parts);

		if (taken.items->symbols == NULL)
			add_plain(taken.items, summary, into, targets);
		else if (thin_parts_are_many(taken))
			add_many_thin(taken, summary, into, targets);
		else
			add_thin(taken, summary, into, targets);
	}
}

/* A StackList that grows. */
typedef struct Gathered
{
	VECTOR(uint32) nodes;
	VECTOR(int64) columns[MAX_METRICS];
} Gathered;

static void
gather(Gathered *all, PartStacks stacks, uint32 metrics, Pool *pool,
	   StackRule rule)
{
	StackList list = stacks.list;
	MemoryContext caller = pool_enter(pool);
	StackMap *map =
		stack_map_create(stacks.profile, pool->symbols, false, rule);

	if (rule.judge && stacks.owns_tree)
		drop_stacks(map, list.nodes, list.count);
	map_stacks(map, list.nodes, list.count, list.nodes);
	stack_map_free(map);
	pool_leave(pool, caller);

	for (uint32 i = 0; i < list.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (list.nodes[i] == DROPPED)
			continue;
		VECTOR_PUSH(all->nodes) = list.nodes[i];
		for (uint32 m = 0; m < metrics; m++)
			VECTOR_PUSH(all->columns[m]) = list.weights[m][i];
	}
	check_limit((uint64) all->nodes.count * metrics, MAX_WEIGHTS,
				"number of weights");
}

static PartStacks
stacks_of_profile(const Profile *p, const Summary *summary)
{
	StackList list = {p->stacks.nodes.count,
					  raw_array(uint32, p->stacks.nodes.count),
					  stack_weights_by_name(p, summary)};

	for (uint32 n = 0; n < list.count; n++)
		list.nodes[n] = n;
	stack_list_drop_weightless(&list, summary->metric_count);
	return (PartStacks){p, list, true};
}

StackList
unite_in_pool(PartList parts, const Summary *summary, Profile *rest, Pool *pool,
			  StackRule rule)
{
	uint32 metrics = summary->metric_count;
	uint32 targets[MAX_METRICS];
	Gathered all = {0};
	StackList list;

	for (uint32 m = 0; m < metrics; m++)
		targets[m] = m;
	while (parts.count > 0)
	{
		PartList taken = parts_take(&parts);
		PartStacks stacks;

		if (taken.items->symbols == NULL)
		{
			add_plain(taken.items, summary, rest, targets);
			continue;
		}
		stacks = thin_parts_stacks(taken, summary, targets);
		gather(&all, stacks, metrics, pool, rule);
		part_stacks_free(&stacks);
	}
	gather(&all, stacks_of_profile(rest, summary), metrics, pool, rule);

	if (all.nodes.count == 0)
		return stack_list_create(0, 0, metrics);
	list = (StackList){all.nodes.count, all.nodes.items,
					   raw_array(int64 *, metrics)};
	for (uint32 m = 0; m < metrics; m++)
		list.weights[m] = all.columns[m].items;
	return list;
}
