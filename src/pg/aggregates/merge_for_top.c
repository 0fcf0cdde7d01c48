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
			*value_of_profile(value_decode(sides[SIDE_B]));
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

static bool
can_be_added(const MergeState *state, const Value **stand_ins, uint32 count)
{
	int128 magnitude = 0;

	for (uint32 i = 0; i < count; i++)
	{
		const Value *own = stand_ins[i];

		if (own == NULL)
			return false;
		for (uint32 earlier = 0; earlier < i; earlier++)
		{
			CHECK_FOR_INTERRUPTS();
			if (!agree(state, own, stand_ins[earlier]))
				return false;
		}
		magnitude +=
			own->profile->metrics.items[wanted_metric(state, own)].magnitude;
	}
	return magnitude <= PG_INT64_MAX;
}

SQL_FUNCTION(profile_merge_for_top_final)
{
	const MergeState *state = arg_state(fcinfo, 0);
	const Value *rest = result_of_side(state, SIDE_A);
	uint32 count = state->stand_ins.count;
	const Value **stand_ins = raw_array(const Value *, count + 1);
	Merge *merge = merge_create(CurrentMemoryContext, NO_STR);

	if (count == 0)
		return lazy_aggregate_datum(rest);
	for (uint32 i = 0; i < count; i++)
		stand_ins[i] = &state->stand_ins.items[i];
	if (rest)
		stand_ins[count++] = stand_in_for(state, rest);
	if (!can_be_added(state, stand_ins, count))
		PG_RETURN_NULL();
	for (uint32 i = 0; i < count; i++)
		merge_add_value(merge, state->site->pool, stand_ins[i]);
	return lazy_aggregate_datum(merge_result(merge, state->site->pool));
}
