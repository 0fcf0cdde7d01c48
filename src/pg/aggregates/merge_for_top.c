/*
 * merge_for_top.c
 *		A merge of which only the top list is wanted, so workers can reduce it.
 *
 * The planner puts profile_merge_for_top() in the place of profile_merge(); see
 * pg/types/parallel_top.c.  In one process it is the same.  But a process that
 * has a large partial merge does not send that.  It sends a stand-in
 * (analysis/graph/stand_in.h), so the work of the top list is shared too.
 *
 * The leader may then find that the stand-ins cannot serve.  The result is null
 * in that case, and the query runs the original merge.
 */
#include "pg/aggregates/merge_state.h"

#include "analysis/graph/stand_in.h"
#include "analysis/graph/calltree.h"
#include "analysis/kinds/mixed.h"
#include "pg/datum/lazy.h"

/* (state, p, metric) */
SQL_FUNCTION(profile_merge_for_top_step)
{
	Str options[OPTION_COUNT] = {[OPTION_TOP_METRIC] = arg_text(fcinfo, 2)};

	return add_to_side(fcinfo, options, SIDE_A,
					   arg_value(fcinfo, 1, NEED_STACKS));
}

/* The metric that profile_top() would take of this value, or NOT_FOUND. */
static uint32
wanted_metric(const MergeState *state, const Value *value)
{
	Str name = state->options[OPTION_TOP_METRIC];

	return name.data ? summary_find_metric(&value->summary, name)
					 : value->summary.default_metric;
}

static const Value *
stand_in_for(const MergeState *state, const Value *sum)
{
	uint32 metric = wanted_metric(state, sum);
	Profile *p = metric == NOT_FOUND ? NULL : stand_in_for_top(sum, metric);

	return p ? value_of_profile(p) : NULL;
}

/* A stand-in travels as side B. */
SQL_FUNCTION(profile_merge_for_top_serialize)
{
	const MergeState *state = arg_state(fcinfo, 0);
	const Value *sum = result_of_side(state, SIDE_A);
	const Value *stand_in =
		sum->form == VALUE_PARTS ? stand_in_for(state, sum) : NULL;

	return send_sides(state, stand_in ? NULL : sum, stand_in);
}

/* The stand-ins are kept apart, until it is known whether they agree. */
SQL_FUNCTION(profile_merge_for_top_combine)
{
	const Value *sides[2];
	MergeState *state = receive_sides(fcinfo, sides);

	if (sides[SIDE_A])
		merge_add_value(merge_of_side(state, SIDE_A), state->site->pool,
						sides[SIDE_A]);
	if (sides[SIDE_B])
	{
		MemoryContext caller = MemoryContextSwitchTo(state->context);

		VECTOR_PUSH(state->stand_ins) =
			value_of_profile(value_decode(sides[SIDE_B]));
		MemoryContextSwitchTo(caller);
	}
	return state_datum(fcinfo, state);
}

/* Whether two stand-ins were made for the same metric, in the same units. */
static bool
agree(const MergeState *state, const Value *a, const Value *b)
{
	return !units_differ(&a->summary, &b->summary) &&
		   str_equal(a->summary.metrics[wanted_metric(state, a)].name,
					 b->summary.metrics[wanted_metric(state, b)].name);
}

/* Adds a stand-in to the merge, unless it is NULL or disagrees with that. */
static bool
add_stand_in(const MergeState *state, Merge *merge, const Value *stand_in)
{
	Pool *pool = state->site->pool;

	if (stand_in == NULL || !agree(state, stand_in, merge_result(merge, pool)))
		return false;
	merge_add_value(merge, pool, stand_in);
	return true;
}

SQL_FUNCTION(profile_merge_for_top_final)
{
	const MergeState *state = arg_state(fcinfo, 0);
	const Value *rest = result_of_side(state, SIDE_A);
	Merge *merge;

	if (state->stand_ins.count == 0)
		return lazy_aggregate_datum(rest);
	merge = merge_create(CurrentMemoryContext, NO_STR);
	merge_add_value(merge, state->site->pool, state->stand_ins.items[0]);
	for (uint32 i = 1; i < state->stand_ins.count; i++)
	{
		if (!add_stand_in(state, merge, state->stand_ins.items[i]))
			PG_RETURN_NULL();
	}
	if (rest && !add_stand_in(state, merge, stand_in_for(state, rest)))
		PG_RETURN_NULL();
	return lazy_aggregate_datum(merge_result(merge, state->site->pool));
}
