/*
 * agg_stacks.c
 *		profile_agg(), which makes a profile of arrays of names.
 */
#include "pg/merge_state.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "analysis/calltree.h"
#include "model/timeline.h"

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

/* However many processes made it, it is one profile. */
SQL_FUNCTION(profile_agg_final)
{
	const MergeState *state = arg_state(fcinfo, 0);
	Profile p = *state->sides[SIDE_A];

	p.extent.profiles = 1;
	return profile_datum(&p);
}
