/*
 * merge.c
 *		profile_merge(), with and without a grain.
 */
#include "pg/aggregates/merge_state.h"

#include "analysis/graph/calltree.h"
#include "analysis/transform/transform.h"
#include "pg/datum/lazy.h"

/* (state, p [, metric]) */
SQL_FUNCTION(profile_merge_step)
{
	Str options[OPTION_COUNT] = {[OPTION_METRIC] = arg_text(fcinfo, 2)};

	return add_to_side(fcinfo, options, SIDE_A,
					   arg_value(fcinfo, 1, NEED_STACKS));
}

/* (state, p, grain) */
SQL_FUNCTION(profile_merge_grain_step)
{
	Str options[OPTION_COUNT] = {0};

	if (!PG_ARGISNULL(2))
	{
		check_grain(PG_GETARG_FLOAT8(2));
		options[OPTION_GRAIN] = str_of(psprintf("%.17g", PG_GETARG_FLOAT8(2)));
	}
	return add_to_side(fcinfo, options, SIDE_A,
					   arg_value(fcinfo, 1, NEED_STACKS));
}

SQL_FUNCTION(profile_merge_final)
{
	return lazy_aggregate_datum(result_of_side(arg_state(fcinfo, 0), SIDE_A));
}

SQL_FUNCTION(profile_merge_grain_final)
{
	const MergeState *state = arg_state(fcinfo, 0);
	Str grain = state->options[OPTION_GRAIN];
	Profile *p;

	if (grain.data == NULL)
		PG_RETURN_NULL();
	p = value_decode(result_of_side(state, SIDE_A));
	subsample(p, strtod(pnstrdup(grain.data, grain.len), NULL), NOT_FOUND,
			  false);
	return lazy_aggregate_datum(value_of_profile(p));
}

/* It is strict, so the executor makes the first profile its state. */
SQL_FUNCTION(profile_any_value_step)
{
	return PG_GETARG_DATUM(0);
}
