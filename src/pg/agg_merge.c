/*
 * agg_merge.c
 *		The aggregates that sum by stack: profile_merge(), profile_agg(),
 *		flamegraph_agg() and flamegraph_diff_agg().
 *
 * They share one state.  Between processes it travels as stored values, and
 * combining it is merging those.
 */
#include "pg/aggregate.h"
#include "pg/graph_rows.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "analysis/merge.h"
#include "analysis/transform.h"
#include "model/timeline.h"

typedef enum Option
{
	OPTION_GRAIN, /* as text, which every machine reads alike */
	OPTION_METRIC,
	OPTION_SCALE_BY,
	OPTION_COUNT
} Option;

static const char *const option_names[] = {"grain", "metric", "scale_by"};

typedef struct MergeState
{
	Str options[OPTION_COUNT];
	Profile *sides[2];	 /* B only for a diff */
	Stored *received[2]; /* in their place, in a deserialized state */
} MergeState;

static void
require_constant(const char *option, Str before, Str now)
{
	if (!str_equal(before, now) || (before.data == NULL) != (now.data == NULL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be the same for all rows of a group", option));
}

/* The state, made at the first row.  The context must be the state's. */
static MergeState *
state_for(FunctionCallInfo fcinfo, const Str *options)
{
	MergeState *state = arg_state(fcinfo, 0);
	bool first = state == NULL;

	if (first)
		state = palloc0(sizeof(MergeState));
	for (int i = 0; i < OPTION_COUNT; i++)
	{
		if (first)
			state->options[i] = copy_str(options[i]);
		else
			require_constant(option_names[i], state->options[i], options[i]);
	}
	return state;
}

/* Adds a value to either side or both.  Neither skips the row. */
static Datum
add_sides(FunctionCallInfo fcinfo, const Str *options, Stored *const *sides)
{
	MemoryContext caller;
	MergeState *state;

	if (sides[SIDE_A] == NULL && sides[SIDE_B] == NULL)
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	caller = MemoryContextSwitchTo(state_context(fcinfo));
	state = state_for(fcinfo, options);
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		if (sides[side])
			state->sides[side] = merge_add(state->sides[side], sides[side]);
	}
	MemoryContextSwitchTo(caller);
	PG_RETURN_POINTER(state);
}

static Stored *
stored_side(const MergeState *state, int side)
{
	return state->sides[side] ? stored_of(state->sides[side])
							  : state->received[side];
}

/* (state, p [, metric]) */
SQL_FUNCTION(profile_merge_step)
{
	Str options[OPTION_COUNT] = {[OPTION_METRIC] = arg_text(fcinfo, 2)};
	Stored *sides[2] = {arg_stored(fcinfo, 1, NEED_STACKS)};

	return add_sides(fcinfo, options, sides);
}

/* (state, p, grain) */
SQL_FUNCTION(profile_merge_grain_step)
{
	Str options[OPTION_COUNT] = {0};
	Stored *sides[2] = {arg_stored(fcinfo, 1, NEED_STACKS)};

	if (!PG_ARGISNULL(2))
	{
		check_grain(PG_GETARG_FLOAT8(2));
		options[OPTION_GRAIN] = str_of(psprintf("%.17g", PG_GETARG_FLOAT8(2)));
	}
	return add_sides(fcinfo, options, sides);
}

/* (state, p, is_after [, metric [, scale_by]]) */
SQL_FUNCTION(flamegraph_diff_step)
{
	Str options[OPTION_COUNT] = {[OPTION_METRIC] = arg_text(fcinfo, 3),
								 [OPTION_SCALE_BY] = arg_text(fcinfo, 4)};
	Stored *sides[2] = {0};

	parse_scale_by(options[OPTION_SCALE_BY]);
	if (!PG_ARGISNULL(2))
		sides[PG_GETARG_BOOL(2)] = arg_stored(fcinfo, 1, NEED_STACKS);
	return add_sides(fcinfo, options, sides);
}

/* The names in a text[] argument.  One that is null or empty is anonymous. */
static Str *
arg_names(FunctionCallInfo fcinfo, int arg, int *count)
{
	ArrayType *array = PG_GETARG_ARRAYTYPE_P(arg);
	Datum *texts;
	bool *nulls;
	Str *names;

	if (ARR_NDIM(array) > 1)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("a stack must be a one-dimensional array"));
	check_limit(ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)),
				MAX_STACK_DEPTH, "stack depth");
	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &texts, &nulls,
					  count);
	names = new_array(Str, *count);
	for (int i = 0; i < *count; i++)
	{
		if (!nulls[i])
			names[i] = to_utf8(varlena_bytes(DatumGetTextPP(texts[i])));
		if (names[i].len == 0)
			names[i] = ANONYMOUS;
	}
	return names;
}

/* (state, stack [, weight]) */
SQL_FUNCTION(profile_agg_step)
{
	const Str options[OPTION_COUNT] = {0};
	bool weighted = PG_NARGS() > 2;
	uint32 stack = ROOT;
	MemoryContext caller;
	MergeState *state;
	Profile *p;
	Str *names;
	int depth;

	if (PG_ARGISNULL(1) || (weighted && PG_ARGISNULL(2)))
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	names = arg_names(fcinfo, 1, &depth);

	caller = MemoryContextSwitchTo(state_context(fcinfo));
	state = state_for(fcinfo, options);
	if (state->sides[SIDE_A] == NULL)
		state->sides[SIDE_A] = profile_create(FORMAT_SQL, DETAIL_STACKS);
	p = state->sides[SIDE_A];
	for (int i = 0; i < depth; i++)
		stack = profile_call(
			p, stack, profile_frame(p, (Frame){profile_name(p, names[i])}));
	profile_weigh_stack(p, stack, profile_metric(p, SAMPLES, COUNT),
						weighted ? PG_GETARG_INT64(2) : 1);
	MemoryContextSwitchTo(caller);
	PG_RETURN_POINTER(state);
}

SQL_FUNCTION(profile_merge_combine)
{
	const MergeState *other = arg_state(fcinfo, 1);

	if (other == NULL)
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	return add_sides(
		fcinfo, other->options,
		(Stored *[]){stored_side(other, SIDE_A), stored_side(other, SIDE_B)});
}

SQL_FUNCTION(profile_merge_serialize)
{
	const MergeState *state = arg_state(fcinfo, 0);
	StringInfo message = varlena_begin();

	for (int i = 0; i < OPTION_COUNT; i++)
		send_str(message, state->options[i]);
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		Stored *stored = stored_side(state, side);

		send_str(message, stored ? stored->bytes : NO_STR);
	}
	return varlena_end(message);
}

SQL_FUNCTION(profile_merge_deserialize)
{
	StringInfo message = arg_message(fcinfo);
	MergeState *state = palloc0(sizeof(MergeState));

	for (int i = 0; i < OPTION_COUNT; i++)
		state->options[i] = receive_str(message);
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		Str bytes = receive_str(message);

		if (bytes.data)
			state->received[side] = stored_open(bytes, bytes.len);
	}
	PG_RETURN_POINTER(state);
}

SQL_FUNCTION(profile_merge_final)
{
	const MergeState *state = arg_state(fcinfo, 0);

	return profile_datum(state->sides[SIDE_A]);
}

/* However many processes made it, it is one profile. */
SQL_FUNCTION(profile_agg_final)
{
	const MergeState *state = arg_state(fcinfo, 0);
	Profile p = *state->sides[SIDE_A];

	p.extent.profiles = 1;
	return profile_datum(&p);
}

SQL_FUNCTION(profile_merge_grain_final)
{
	const MergeState *state = arg_state(fcinfo, 0);
	Str grain = state->options[OPTION_GRAIN];
	Profile *p;

	if (grain.data == NULL)
		PG_RETURN_NULL();
	p = stored_decode(stored_side(state, SIDE_A));
	subsample(p, strtod(pnstrdup(grain.data, grain.len), NULL), NOT_FOUND,
			  false);
	return profile_datum(p);
}

SQL_FUNCTION(flamegraph_agg_final)
{
	const MergeState *state = arg_state(fcinfo, 0);
	Stored *stored = stored_side(state, SIDE_A);
	uint32 metric = choose_metric(stored, state->options[OPTION_METRIC]);
	CallTree *t = calltree_build(merge_one_metric(stored, metric), 0, NOT_FOUND,
								 GROUP_BY_FUNCTION);

	return flamegraph_rows(fcinfo, layout_flamegraph(t, (LayoutOptions){0}),
						   NULL);
}

SQL_FUNCTION(flamegraph_diff_agg_final)
{
	const MergeState *state = arg_state(fcinfo, 0);
	Diff *diff =
		diff_build(stored_side(state, SIDE_A), stored_side(state, SIDE_B),
				   state->options[OPTION_METRIC], GROUP_BY_FUNCTION,
				   parse_scale_by(state->options[OPTION_SCALE_BY]));

	return flamegraph_rows(
		fcinfo, layout_flamegraph(diff->tree, (LayoutOptions){0}), diff);
}
