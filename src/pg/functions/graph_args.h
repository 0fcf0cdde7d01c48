/*
 * graph_args.h
 *		The call tree, flame graph or diff that a function's arguments ask for.
 */
#ifndef PROFILE_PG_FUNCTIONS_GRAPH_ARGS_H
#define PROFILE_PG_FUNCTIONS_GRAPH_ARGS_H

#include "pg/datum/options.h"

/* The first argument's call tree, with only its groups, or NULL for a null. */
extern CallTree *arg_calltree(FunctionCallInfo fcinfo, Str metric,
							  GroupBy group_by);

/* Its flame graph, likewise. */
extern FlameGraph *arg_flamegraph(FunctionCallInfo fcinfo, Str metric,
								  GroupBy group_by, LayoutOptions options);

/* The diff of the first two arguments, or NULL if both are null. */
extern Diff *arg_diff(FunctionCallInfo fcinfo, Str metric, GroupBy group_by,
					  Str scale_by);

#endif
