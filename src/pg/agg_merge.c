/*
 * agg_merge.c
 *		profile_merge(), with and without a grain.
 */
#include "pg/merge_state.h"

#include "analysis/calltree.h"
#include "analysis/transform.h"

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

SQL_FUNCTION(profile_merge_final)
{
	const MergeState *state = arg_state(fcinfo, 0);

	return profile_datum(state->sides[SIDE_A]);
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
