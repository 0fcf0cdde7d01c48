/*
 * stacks.c
 *		profile_agg(), which makes a profile of arrays of names.
 */
#include "pg/aggregates/merge_state.h"

#include "analysis/graph/calltree.h"
#include "model/timeline.h"
#include "pg/datum/lazy.h"

/* The names in a text[] argument.  One that is null or empty is anonymous. */
static Str *
arg_names(FunctionCallInfo fcinfo, int arg, int *count)
{
	ArrayType *array = PG_GETARG_ARRAYTYPE_P(arg);
	Str *names;

	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("a stack must be a one-dimensional array"));
	check_limit(ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)),
				MAX_STACK_DEPTH, "stack depth");
	names = texts_in(array, count);
	for (int i = 0; i < *count; i++)
	{
		if (names[i].len == 0)
			names[i] = ANONYMOUS;
	}
	return names;
}

static uint32
pool_stack(Pool *pool, const Str *names, int depth)
{
	MemoryContext caller = pool_enter(pool);
	Profile *p = pool->symbols;
	uint32 stack = ROOT;

	for (int i = 0; i < depth; i++)
		stack = profile_call(
			p, stack, profile_frame(p, (Frame){profile_name(p, names[i])}));
	pool_leave(pool, caller);
	return stack;
}

/* (state, stack [, weight]) */
SQL_FUNCTION(profile_agg_step)
{
	const Str options[OPTION_COUNT] = {0};
	const Summary summary = {FORMAT_SQL,
							 DETAIL_STACKS,
							 {NO_TIME, NO_TIME, .profiles = 1},
							 .metric_count = 1,
							 .metrics = &(MetricTotal){SAMPLES, COUNT}};
	bool weighted = PG_NARGS() > 2;
	MergeState *state;
	StackList row;
	Str *names;
	int depth;

	if (PG_ARGISNULL(1) || (weighted && PG_ARGISNULL(2)))
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	names = arg_names(fcinfo, 1, &depth);
	state = merge_state_for(fcinfo, options);
	row = stack_list_create(1, 0, 1);
	row.nodes[0] = pool_stack(state->site->pool, names, depth);
	row.weights[0][0] = weighted ? PG_GETARG_INT64(2) : 1;
	merge_add(merge_of_side(state, SIDE_A), state->site->pool, &summary, row);
	PG_RETURN_POINTER(state);
}

/* However many rows and processes made it, it is one profile. */
SQL_FUNCTION(profile_agg_final)
{
	Value *sum = result_of_side(arg_state(fcinfo, 0), SIDE_A);

	sum->summary.extent.profiles = 1;
	return lazy_aggregate_datum(sum);
}
