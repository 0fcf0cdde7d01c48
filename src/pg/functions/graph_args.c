/*
 * graph_args.c
 *		The call tree, flame graph or diff that a function's arguments ask for.
 */
#include "pg/functions/graph_args.h"

#include "analysis/merge/metrics.h"
#include "model/timeline.h"

CallTree *
arg_calltree(FunctionCallInfo fcinfo, Str metric, GroupBy group_by)
{
	const Value *value = arg_unsettled(fcinfo, 0, NEED_STACKS);

	if (value == NULL)
		return NULL;
	return calltree_of_forest(
		forest_of_value(value, choose_metric(&value->summary, metric)),
		group_by);
}

static CallTree *
arg_timeline(FunctionCallInfo fcinfo, Str metric, GroupBy group_by)
{
	const Value *value = arg_value(fcinfo, 0, NEED_ALL);
	uint32 wall;

	if (value == NULL)
		return NULL;
	if (value->summary.detail != DETAIL_TIMELINE)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("layout \"call_order\" needs a profile with a timeline"),
			errdetail("This one is merged, or its source does not keep "
					  "samples in order."),
			errhint("profile_concat() joins profiles and keeps the timeline."));

	/* Some formats have a wall metric whether or not it was recorded. */
	wall = summary_find_metric(&value->summary, WALL);
	if (!metric.data && wall != NOT_FOUND &&
		value->summary.metrics[wall].total != 0)
		metric = WALL;
	return calltree_groups(value_decode(value),
						   choose_metric(&value->summary, metric), NOT_FOUND,
						   group_by);
}

FlameGraph *
arg_flamegraph(FunctionCallInfo fcinfo, Str metric, GroupBy group_by,
			   LayoutOptions options)
{
	CallTree *t;

	if (options.layout != LAYOUT_CALL_ORDER)
		t = arg_calltree(fcinfo, metric, group_by);
	else if (options.inverted)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("layout \"call_order\" cannot be inverted"));
	else
		t = arg_timeline(fcinfo, metric, group_by);
	return t ? layout_flamegraph(t, options) : NULL;
}

Diff *
arg_diff(FunctionCallInfo fcinfo, Str metric, GroupBy group_by, Str scale_by)
{
	ScaleBy scale = parse_scale_by(scale_by);
	const Value *a = arg_unsettled(fcinfo, 0, NEED_STACKS);
	const Value *b = arg_unsettled(fcinfo, 1, NEED_STACKS);

	return a || b ? diff_build(a, b, metric, group_by, scale) : NULL;
}
