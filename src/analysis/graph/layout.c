/*
 * layout.c
 *		Flame graphs: where each box of a call tree goes.
 */
#include "analysis/graph/layout.h"

#include "analysis/graph/call_order.h"
#include "analysis/graph/descent.h"
#include "analysis/graph/prune.h"

typedef struct Labels
{
	uint32 all;
	uint32 other;
} Labels;

static int
compare_heaviest(uint32 a, uint32 b, const void *arg)
{
	const CallTree *t = arg;

	DECIDE_BY(COMPARE(weights_sum(t->total[b]), weights_sum(t->total[a])));
	return calltree_compare_nodes(a, b, t);
}

/* Makes a box of each marked node, or of all.  Returns the node of each box. */
static uint32 *
place_boxes(FlameGraph *graph, const bool *marked, Labels labels)
{
	const CallTree *t = graph->tree;
	uint32 count;
	uint32 *order = tree_depth_first(&t->tree, marked,
									 graph->options.layout == LAYOUT_LEFT_HEAVY
										 ? compare_heaviest
										 : calltree_compare_nodes,
									 t, &count);
	Box *boxes = new_array(Box, count);

	boxes[0] = (Box){.group = labels.all,
					 .kind = BOX_ROOT,
					 .end = weights_sum(t->total[ROOT]),
					 .total = t->total[ROOT],
					 .self = t->self[ROOT]};
	for (uint32 i = 1; i < count; i++)
	{
		const TreeNode *node = &t->tree.nodes.items[order[i]];
		Box box = {.group = node->frame,
				   .depth = node->depth,
				   .kind = node->frame == labels.other ? BOX_OTHER : BOX_FRAME,
				   .total = t->total[order[i]],
				   .self = t->self[order[i]]};
		uint32 before = i - 1;

		/* Climb to the previous sibling, unless the parent is just before. */
		CHECK_FOR_INTERRUPTS();
		while (boxes[before].depth > box.depth)
			before = boxes[before].parent;
		box.parent = before;
		box.start = boxes[before].start;
		if (boxes[before].depth == box.depth)
		{
			box.parent = boxes[before].parent;
			box.start = boxes[before].end;
		}
		box.end = box.start + box_width(&box);
		boxes[i] = box;
	}
	VECTOR_FREE(graph->boxes);
	graph->boxes.items = boxes;
	graph->boxes.count = graph->boxes.capacity = count;
	return order;
}

/*
 * Adds an (other) node under each parent for its dropped boxes.  Returns a mark
 * for each node that remains.
 */
static bool *
fold_into_others(FlameGraph *graph, const uint32 *node_of_box, const bool *kept,
				 uint32 other)
{
	CallTree *t = graph->tree;
	size_t room = 2 * (size_t) t->tree.nodes.count;
	bool *marked = new_array(bool, room);

	t->self = repalloc_huge(t->self, room * sizeof(Weights));
	t->total = repalloc_huge(t->total, room * sizeof(Weights));
	for (uint32 i = 0; i < graph->boxes.count; i++)
	{
		const Box *box = &graph->boxes.items[i];
		uint32 node;

		CHECK_FOR_INTERRUPTS();
		marked[node_of_box[i]] = kept[i];
		if (kept[i] || !kept[box->parent])
			continue;
		node = tree_child(&t->tree, node_of_box[box->parent], other);
		if (!marked[node])
			t->total[node] = (Weights){0};
		marked[node] = true;
		weights_add(&t->total[node], box->total);
		t->self[node] = t->total[node];
	}
	return marked;
}

static void
layout_merged(FlameGraph *graph, Labels labels)
{
	uint32 *node_of_box = place_boxes(graph, NULL, labels);
	bool *kept;

	/*
	 * There is no room even for an (other), so the root takes all the weight as
	 * its self weight.
	 */
	if (graph->options.max_rows == 1)
	{
		graph->boxes.count = 1;
		graph->boxes.items[0].self = graph->boxes.items[0].total;
		return;
	}
	kept = choose_boxes(graph, true);
	if (kept)
		place_boxes(graph,
					fold_into_others(graph, node_of_box, kept, labels.other),
					labels);
}

static void
check_weights(const CallTree *t)
{
	Weights whole = calltree_whole(t);
	int64 width;

	calltree_require_positive(t, "lay out");
	if (pg_add_s64_overflow(whole.side[SIDE_A], whole.side[SIDE_B], &width))
		weight_overflow();
}

static const Packed *
build_pruned_tree(CallTree *t, LayoutOptions options)
{
	Packed *stacks;

	/* A picture shows the lines at which each function was sampled. */
	if (options.room.bytes == 0)
		calltree_drop_lines(t);
	stacks = calltree_packed(t);
	check_weights(t);
	descend(t, stacks, options);
	return options.inverted ? NULL : stacks;
}

static void
build_whole_tree(CallTree *t, LayoutOptions options)
{
	calltree_grow(t);
	check_weights(t);
	if (options.inverted)
		calltree_invert(t);
}

FlameGraph *
layout_flamegraph(CallTree *t, LayoutOptions options)
{
	FlameGraph *graph = palloc0(sizeof(FlameGraph));
	bool is_pruned = options.min_share > 0 || options.max_rows > 0;
	Labels labels;

	if ((is_pruned || options.room.bytes > 0) &&
		options.layout != LAYOUT_CALL_ORDER)
		graph->stacks = build_pruned_tree(t, options);
	else
		build_whole_tree(t, options);
	labels.all = calltree_add_label(t, STR("all"));
	graph->tree = t;
	graph->options = options;
	if (options.layout == LAYOUT_CALL_ORDER)
	{
		layout_call_order(graph, labels.all);
		return graph;
	}
	labels.other = calltree_add_label(t, OTHER_NAME);
	layout_merged(graph, labels);
	return graph;
}
