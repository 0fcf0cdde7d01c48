/*
 * flamegraph.c
 *		flamegraph_agg() and flamegraph_diff_agg().
 *
 * flamegraph_agg() differs from profile_merge() only in its final function, so
 * it uses the same transition function.
 */
#include "pg/functions/graph_rows.h"
#include "pg/aggregates/merge_state.h"

#include "analysis/merge/metrics.h"

/* (state, p, is_after [, metric [, scale_by]]) */
SQL_FUNCTION(flamegraph_diff_step)
{
	Str options[OPTION_COUNT] = {[OPTION_METRIC] = arg_text(fcinfo, 3),
								 [OPTION_SCALE_BY] = arg_text(fcinfo, 4)};

	parse_scale_by(options[OPTION_SCALE_BY]);
	if (PG_ARGISNULL(2))
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	return add_to_side(fcinfo, options, PG_GETARG_BOOL(2),
					   arg_value(fcinfo, 1, NEED_STACKS));
}

SQL_FUNCTION(flamegraph_agg_final)
{
	const MergeState *state = arg_state(fcinfo, 0);
	Value *sum = result_of_side(state, SIDE_A);
	uint32 metric = choose_metric(&sum->summary, state->options[OPTION_METRIC]);
	CallTree *t =
		calltree_of_forest(forest_of_value(sum, metric), GROUP_BY_FUNCTION);

	return flamegraph_rows(fcinfo, layout_flamegraph(t, (LayoutOptions){0}),
						   NULL);
}

SQL_FUNCTION(flamegraph_diff_agg_final)
{
	const MergeState *state = arg_state(fcinfo, 0);
	Diff *diff =
		diff_build(result_of_side(state, SIDE_A), result_of_side(state, SIDE_B),
				   state->options[OPTION_METRIC], GROUP_BY_FUNCTION,
				   parse_scale_by(state->options[OPTION_SCALE_BY]));

	return flamegraph_rows(
		fcinfo, layout_flamegraph(diff->tree, (LayoutOptions){0}), diff);
}
