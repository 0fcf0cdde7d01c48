/*
 * graph_rows.c
 *		flamegraph() and flamegraph_diff(), and the same rows for Grafana.
 */
#include "pg/functions/graph_rows.h"

/*
 * Writing rows evicts the groups and their text from the CPU cache, so they are
 * prefetched this many rows ahead.
 */
#define PREFETCH_ROWS 2

void
row_change(Rows *rows, const Diff *diff, Weights total, Weights self)
{
	Weights all = calltree_whole(diff->tree);
	bool scaled = diff_has_scale(diff);
	double share_a = share_of(total.side[SIDE_A], all.side[SIDE_A]);
	double share_b = share_of(total.side[SIDE_B], all.side[SIDE_B]);

	row_int8(rows, total.side[SIDE_A]);
	row_int8(rows, total.side[SIDE_B]);
	row_int8(rows, self.side[SIDE_A]);
	row_int8(rows, self.side[SIDE_B]);
	row_float8(rows, scaled ? diff_delta(diff, total) : 0, scaled);
	row_float8(rows, scaled ? diff_delta(diff, self) : 0, scaled);
	row_float8(rows, share_a, true);
	row_float8(rows, share_b, true);
	row_float8(rows, share_b - share_a, true);
	row_word(rows, diff_status_name(diff_status(diff, total)));
}

typedef struct Boxes
{
	const FlameGraph *graph;
	const Diff *diff; /* NULL for one profile */
} Boxes;

static RowSet
box_set(const FlameGraph *graph, const Diff *diff, PutRow put)
{
	Boxes *boxes = palloc(sizeof(Boxes));

	*boxes = (Boxes){graph, diff};
	return (RowSet){graph->tree->profile, graph->boxes.count, put, boxes};
}

static void
put_box(Rows *rows, uint32 id, const void *arg)
{
	const Boxes *boxes = arg;
	const FlameGraph *graph = boxes->graph;
	const Box *root = graph->boxes.items;
	const Box *box = &graph->boxes.items[id];

	if (id + 2 * PREFETCH_ROWS < graph->boxes.count)
	{
		__builtin_prefetch(box_frame(graph, box + 2 * PREFETCH_ROWS));
		row_prefetch_frame(rows, box_frame(graph, box + PREFETCH_ROWS));
	}
	row_int4(rows, (int32) id);
	if (box == root)
		row_null(rows);
	else
		row_int4(rows, (int32) box->parent);
	row_int4(rows, (int32) box->depth);
	row_frame(rows, box_frame(graph, box));
	row_int8(rows, box->start);
	if (boxes->diff)
		row_change(rows, boxes->diff, box->total, box->self);
	else
	{
		row_int8(rows, box->total.side[SIDE_A]);
		row_int8(rows, box->self.side[SIDE_A]);
		row_float8(rows, share_of(box_width(box), box_width(root)), true);
	}
}

Datum
flamegraph_rows(FunctionCallInfo fcinfo, const FlameGraph *graph,
				const Diff *diff)
{
	return row_set_whole(fcinfo, box_set(graph, diff, put_box));
}

SQL_SET_FUNCTION(flamegraph)
{
	LayoutOptions options = {arg_layout(fcinfo, 1), arg_flag(fcinfo, 4),
							 arg_min_share(fcinfo, 5),
							 arg_positive(fcinfo, 6, "max_rows")};
	FlameGraph *graph = arg_flamegraph(fcinfo, arg_text(fcinfo, 2),
									   arg_group_by(fcinfo, 3), options);

	return graph ? box_set(graph, NULL, put_box) : NO_ROWS;
}

SQL_SET_FUNCTION(flamegraph_diff)
{
	LayoutOptions options = {LAYOUT_LEFT_HEAVY, arg_flag(fcinfo, 5),
							 arg_min_share(fcinfo, 6),
							 arg_positive(fcinfo, 7, "max_rows")};
	Diff *diff = arg_diff(fcinfo, arg_text(fcinfo, 2), arg_group_by(fcinfo, 3),
						  arg_text(fcinfo, 4));

	if (diff == NULL)
		return NO_ROWS;
	return box_set(layout_flamegraph(diff->tree, options), diff, put_box);
}

static void
put_grafana_box(Rows *rows, uint32 n, const void *arg)
{
	const Boxes *boxes = arg;
	const Box *box = &boxes->graph->boxes.items[n];

	row_int4(rows, (int32) box->depth);
	row_int8(rows, box->total.side[SIDE_A]);
	row_int8(rows, box->self.side[SIDE_A]);
	row_string(rows, box_frame(boxes->graph, box)->name);
	if (boxes->diff)
	{
		row_int8(rows, box->total.side[SIDE_B]);
		row_int8(rows, box->self.side[SIDE_B]);
	}
}

SQL_SET_FUNCTION(flamegraph_grafana)
{
	LayoutOptions options = {.max_rows = arg_positive(fcinfo, 3, "max_rows")};
	FlameGraph *graph = arg_flamegraph(fcinfo, arg_text(fcinfo, 1),
									   arg_group_by(fcinfo, 2), options);

	return graph ? box_set(graph, NULL, put_grafana_box) : NO_ROWS;
}

SQL_SET_FUNCTION(flamegraph_diff_grafana)
{
	LayoutOptions options = {.max_rows = arg_positive(fcinfo, 4, "max_rows")};
	Diff *diff =
		arg_diff(fcinfo, arg_text(fcinfo, 2), arg_group_by(fcinfo, 3), NO_STR);

	if (diff == NULL)
		return NO_ROWS;
	return box_set(layout_flamegraph(diff->tree, options), diff,
				   put_grafana_box);
}
