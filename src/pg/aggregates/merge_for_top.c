/*
 * merge_for_top.c
 *		A merge that is reduced early, since only its top list is wanted.
 *
 * The planner puts profile_merge_for_top() in the place of profile_merge(); see
 * pg/types/parallel_top.c.  It adds a row that is plain or has large symbols to
 * the sums by function (analysis/graph/running_top.h), and the merge gets only
 * the row's totals.  A process that has such sums, or a large partial merge,
 * makes a stand-in of them (analysis/graph/stand_in.h).  So workers share the
 * work of the top list.
 *
 * It may turn out that stand-ins cannot serve.  The result is null in that
 * case, and the query runs the original merge.
 */
#include "pg/aggregates/merge_state.h"

#include "analysis/graph/running_top.h"
#include "analysis/graph/stand_in.h"
#include "analysis/kinds/mixed.h"
#include "pg/datum/lazy.h"

/* The metric that profile_top() would take of this value, or NOT_FOUND. */
static uint32
wanted_metric(const MergeState *state, const Value *value)
{
	Str name = state->options[OPTION_TOP_METRIC];

	return name.data ? summary_find_metric(&value->summary, name)
					 : value->summary.default_metric;
}

/* Whether the value's top list is in the metric and unit that are tallied. */
static bool
fits_tallied(const MergeState *state, const Value *value)
{
	const MetricTotal *tallied = running_top_metric(state->tallied);
	uint32 metric = wanted_metric(state, value);

	return metric != NOT_FOUND &&
		   str_equal(value->summary.metrics[metric].name, tallied->name) &&
		   str_equal(value->summary.metrics[metric].unit, tallied->unit);
}

/* The value with all of its weight on the empty stack. */
static const Value *
totals_of(const Value *value, Pool *pool)
{
	uint32 metrics = value->summary.metric_count;
	Value *totals = palloc(sizeof(Value));

	*totals = (Value){VALUE_POOLED, value->summary, .pool = pool,
					  .stacks = stack_list_create(1, 0, metrics)};
	totals->summary.detail = DETAIL_STACKS;
	totals->stacks.nodes[0] = ROOT;
	for (uint32 m = 0; m < metrics; m++)
		totals->stacks.weights[m][0] = value->summary.metrics[m].total;
	return totals;
}

/*
 * Adds a row to the sums by function, or returns false.  The first such row
 * decides which metric is tallied.
 */
static bool
tally_row(MergeState *state, const Value *row)
{
	Pool *pool = state->site->pool;
	HeldSymbols *symbols = NULL;

	if (row->form == VALUE_THIN)
		symbols = pool_choose_symbols(pool, &row->symbols);
	if (!(symbols ? pool_should_hold(pool, symbols->inner)
				  : row->form == VALUE_PLAIN) ||
		wanted_metric(state, row) == NOT_FOUND)
		return false;
	if (state->tallied == NULL)
		state->tallied = running_top_begin(
			state->context, &row->summary.metrics[wanted_metric(state, row)]);
	if (!fits_tallied(state, row))
		return false;
	if (symbols)
		return running_top_add_thin(state->tallied, row->stored, symbols);
	running_top_add_plain(state->tallied, row->stored);
	return true;
}

static void
add_row(MergeState *state, const Value *row)
{
	Pool *pool = state->site->pool;

	if (tally_row(state, row))
	{
		state->gave_up = running_top_has_failed(state->tallied);
		row = totals_of(row, pool);
	}
	merge_add_value(merge_of_side(state, SIDE_A), pool, row);
}

/* (state, p, metric) */
SQL_FUNCTION(profile_merge_for_top_step)
{
	Str options[OPTION_COUNT] = {[OPTION_TOP_METRIC] = arg_text(fcinfo, 2)};
	MergeState *state = arg_state(fcinfo, 0);

	if (PG_ARGISNULL(1) || (state && state->gave_up))
		return state_datum(fcinfo, state);
	state = merge_state_for(fcinfo, options);
	add_row(state, arg_value(fcinfo, 1, NEED_STACKS));
	PG_RETURN_POINTER(state);
}

/* A stand-in for the state's own rows, of which this is the sum, or NULL. */
static const Value *
stand_in_for(const MergeState *state, const Value *sum)
{
	uint32 metric = wanted_metric(state, sum);
	const Tallies *tallied = NULL;
	Profile *p;

	if (state->gave_up || metric == NOT_FOUND)
		return NULL;
	if (state->tallied)
	{
		tallied = running_top_sums(state->tallied);
		if (tallied == NULL || !fits_tallied(state, sum))
			return NULL;
	}
	p = stand_in_for_top(sum, metric, tallied);
	return p ? value_of_profile(p) : NULL;
}

/* A stand-in travels as side B.  A process that gives up sends neither side. */
SQL_FUNCTION(profile_merge_for_top_serialize)
{
	const MergeState *state = arg_state(fcinfo, 0);
	const Value *sum = result_of_side(state, SIDE_A);
	const Value *stand_in = state->tallied || sum->form == VALUE_PARTS
								? stand_in_for(state, sum)
								: NULL;

	return send_sides(state, stand_in || state->tallied ? NULL : sum, stand_in);
}

/* The stand-ins are kept apart, until it is known whether they agree. */
SQL_FUNCTION(profile_merge_for_top_combine)
{
	const Value *sides[2];
	MergeState *state = receive_sides(fcinfo, sides);

	if (!PG_ARGISNULL(1) && !sides[SIDE_A] && !sides[SIDE_B])
		state->gave_up = true;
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

	if (state->gave_up)
		PG_RETURN_NULL();
	if (count == 0 && state->tallied == NULL)
		return lazy_aggregate_datum(rest);
	for (uint32 i = 0; i < count; i++)
		stand_ins[i] = &state->stand_ins.items[i];
	if (rest)
		stand_ins[count++] = stand_in_for(state, rest);
	if (!can_be_added(state, stand_ins, count))
		PG_RETURN_NULL();
	if (count == 1)
		return lazy_aggregate_datum(stand_ins[0]);
	for (uint32 i = 0; i < count; i++)
		merge_add_value(merge, state->site->pool, stand_ins[i]);
	return lazy_aggregate_datum(merge_result(merge, state->site->pool));
}
