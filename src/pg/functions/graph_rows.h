/*
 * graph_rows.h
 *		Flame graphs and diffs as rows, for functions and aggregates alike.
 */
#ifndef PROFILE_PG_FUNCTIONS_GRAPH_ROWS_H
#define PROFILE_PG_FUNCTIONS_GRAPH_ROWS_H

#include "pg/functions/graph_args.h"
#include "pg/datum/row_set.h"

/* A flamegraph_row for each box or, given a diff, a flamegraph_diff_row. */
extern Datum flamegraph_rows(FunctionCallInfo fcinfo, const FlameGraph *graph,
							 const Diff *diff);

/* Ten columns, from total_a to status. */
extern void row_change(Rows *rows, const Diff *diff, Weights total,
					   Weights self);

#endif
