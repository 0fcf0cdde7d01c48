/*
 * agg_flamegraph.c
 *		flamegraph_agg() and flamegraph_diff_agg().
 *
 * The first is a merge until its final function, and so uses that one's step.
 */
#include "pg/graph_rows.h"
#include "pg/merge_state.h"

#include "analysis/merge.h"
#include "analysis/metrics.h"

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

SQL_FUNCTION(flamegraph_agg_final)
{
	const MergeState *state = arg_state(fcinfo, 0);
	Stored *stored = stored_side(state, SIDE_A);
	uint32 metric =
		choose_metric(&stored->summary, state->options[OPTION_METRIC]);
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
