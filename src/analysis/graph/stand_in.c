/*
 * stand_in.c
 *		A small profile that has the same top list as a large one.
 *
 * A function f gets its self weight from the stack "f".  The rest of its total
 * is the weight of a stack "f;g", where g is any other function of the list.
 * The same weight is taken from the stack "g", so the sums of g do not change.
 */
#include "analysis/graph/stand_in.h"

/* A function's total counts up to three times in a stand-in's magnitude. */
#define MAX_SUM_OF_TOTALS (PG_INT64_MAX / 3)

static int128
sum_of_totals(const Tallies *tallies)
{
	int128 sum = 0;

	for (uint32 i = 0; tallies && i < tallies->list.count; i++)
		sum += tallies->list.items[i].total.side[SIDE_A];
	return sum;
}

/* The frame that the top list shows for a tally, in the map's target. */
static uint32
shown_frame(StackMap *map, const Tallies *tallies, uint32 number)
{
	const Tally *tally = &tallies->list.items[number];
	Frame frame = tallies->tree->groups.items[tally->group].shown;

	frame.name = map_string(map, frame.name);
	frame.file = map_string(map, frame.file);
	frame.module = map_string(map, frame.module);
	return profile_frame(map->to, frame);
}

/* Returns the sum of the functions' self weights. */
static int64
add_functions(Profile *p, uint32 metric, const Tallies *tallies)
{
	StackMap *map = stack_map_copying(tallies->tree->profile, p);
	uint32 count = tallies->list.count;
	int64 sum = 0;

	for (uint32 i = 0; i < count; i++)
	{
		const Tally *tally = &tallies->list.items[i];
		int64 self = tally->self.side[SIDE_A];
		int64 below = tally->total.side[SIDE_A] - self;
		uint32 alone = profile_call(p, ROOT, shown_frame(map, tallies, i));
		uint32 other = shown_frame(map, tallies, (i + 1) % count);

		CHECK_FOR_INTERRUPTS();
		profile_weigh_stack(p, alone, metric, self);
		profile_weigh_stack(p, profile_call(p, alone, other), metric, below);
		profile_weigh_stack(p, profile_call(p, ROOT, other), metric, -below);
		sum += self;
	}
	return sum;
}

Profile *
stand_in_for_top(const Value *value, uint32 metric, const Tallies *tallied)
{
	const Tallies *tallies = top_functions(
		calltree_of_forest(forest_of_value(value, metric), GROUP_BY_FUNCTION));
	Profile *p = profile_from_summary(&value->summary);
	int64 listed;

	if (tallies->tree->negative || value->summary.metrics[metric].total +
										   sum_of_totals(tallies) +
										   sum_of_totals(tallied) >
									   MAX_SUM_OF_TOTALS)
		return NULL;
	listed = add_functions(p, metric, tallies);
	if (tallied)
		listed += add_functions(p, metric, tallied);

	/* The empty stack has the weight that belongs to no function. */
	for (uint32 m = 0; m < value->summary.metric_count; m++)
		profile_weigh_stack(p, ROOT, m,
							value->summary.metrics[m].total -
								(m == metric ? listed : 0));
	return p;
}
