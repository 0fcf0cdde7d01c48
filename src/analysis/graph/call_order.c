/*
 * call_order.c
 *		The layout of a timeline.
 *
 * From one sample to the next, the boxes of the frames that the two share stay
 * open.  The others are closed, and the new sample's are opened.  So the work
 * is proportional to the number of boxes, not to the depth of the stacks.
 */
#include "analysis/graph/call_order.h"

#include "analysis/graph/clock.h"
#include "analysis/graph/prune.h"

/* Boxes are one deeper than nodes, because of the row of threads. */
#define THREAD_DEPTH 1

static uint32
common_ancestor(const TreeNode *nodes, uint32 a, uint32 b)
{
	/* An ancestor has the smaller number. */
	while (a != b)
	{
		if (a > b)
			a = nodes[a].parent;
		else
			b = nodes[b].parent;
	}
	return a;
}

static uint32
thread_label(CallTree *t, uint32 thread)
{
	const Profile *p = t->profile;

	return calltree_add_label(t, thread == NO_THREAD
									 ? UNKNOWN_NAME
									 : string_at(p, thread_title(p, thread)));
}

/* Opens boxes for the frames of a node that lie below the shared ancestor. */
static void
open_frames(FlameGraph *graph, uint32 *open, uint32 shared, uint32 node,
			int64 now)
{
	const TreeNode *nodes = graph->tree->tree.nodes.items;
	uint32 first = graph->boxes.count;

	for (uint32 d = nodes[shared].depth + 1; d <= nodes[node].depth; d++)
	{
		open[d] = graph->boxes.count++;
		graph->boxes.items[open[d]] = (Box){
			.parent = open[d - 1], .depth = d + THREAD_DEPTH, .start = now};
	}
	for (uint32 box = graph->boxes.count; box > first;
		 node = nodes[node].parent)
		graph->boxes.items[--box].group = nodes[node].frame;
}

/*
 * Walks the samples and returns how many boxes they make.  The boxes are only
 * created if "open" is given, which holds the open box at each depth.  If
 * periods is NULL, each sample begins where the previous one ends.
 */
static uint32
walk_samples(FlameGraph *graph, const Period *periods, uint32 *open)
{
	CallTree *t = graph->tree;
	const Profile *p = t->profile;
	const TreeNode *nodes = t->tree.nodes.items;
	const int64 *weights = p->metrics.items[t->metric].sample_weights;
	uint32 thread = NOT_FOUND;
	uint32 previous = ROOT;
	uint32 count = 1;
	int64 now = 0;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		const Sample *sample = &p->samples.items[i];
		uint32 node = t->node_of[sample->stack];
		bool new_thread = sample->thread != thread;
		Period period = periods ? periods[i] : (Period){now, now + weights[i]};
		uint32 shared = ROOT;
		Box *leaf;

		CHECK_FOR_INTERRUPTS();
		if (weights[i] == 0)
			continue;
		if (!new_thread && period.start == now)
			shared = common_ancestor(nodes, previous, node);
		count += new_thread + nodes[node].depth - nodes[shared].depth;
		check_limit(count, MAX_ITEMS, "number of boxes in call order");
		thread = sample->thread;
		previous = node;
		now = period.end;
		if (open == NULL)
			continue;

		if (new_thread)
		{
			open[0] = graph->boxes.count++;
			graph->boxes.items[open[0]] =
				(Box){.group = thread_label(t, thread),
					  .depth = THREAD_DEPTH,
					  .kind = BOX_THREAD,
					  .start = period.start};
		}
		open_frames(graph, open, shared, node, period.start);
		leaf = &graph->boxes.items[open[nodes[node].depth]];
		leaf->self.side[SIDE_A] += weights[i];
		leaf->end = period.end;
	}
	return count;
}

/* The weight of a pruned box is added to its parent's self weight. */
static void
prune(FlameGraph *graph)
{
	bool *kept = choose_boxes(graph, false);
	Box *boxes = graph->boxes.items;
	uint32 *moved_to;
	uint32 count = 1;

	if (kept == NULL)
		return;
	moved_to = new_array(uint32, graph->boxes.count);
	for (uint32 i = 1; i < graph->boxes.count; i++)
	{
		Box box = boxes[i];

		CHECK_FOR_INTERRUPTS();
		if (kept[i])
		{
			box.parent = moved_to[box.parent];
			moved_to[i] = count;
			boxes[count++] = box;
		}
		else if (kept[box.parent])
			weights_add(&boxes[moved_to[box.parent]].self, box.total);
	}
	graph->boxes.count = count;
}

void
layout_call_order(FlameGraph *graph, uint32 root_group)
{
	Clock clock = {0};
	Box *boxes;

	if (graph->options.by_clock)
		clock = clock_samples(graph->tree->profile, graph->tree->metric);
	graph->is_timed = clock.is_time;
	graph->boxes.capacity = walk_samples(graph, clock.periods, NULL);
	graph->boxes.items = boxes = new_array(Box, graph->boxes.capacity);
	boxes[graph->boxes.count++] = (Box){.group = root_group, .kind = BOX_ROOT};
	walk_samples(graph, clock.periods, new_array(uint32, MAX_STACK_DEPTH + 1));
	for (uint32 i = graph->boxes.count; i-- > 0;)
	{
		Box *parent = &boxes[boxes[i].parent];

		CHECK_FOR_INTERRUPTS();
		weights_add(&boxes[i].total, boxes[i].self);
		if (i > 0)
			weights_add(&parent->total, boxes[i].total);
		parent->end = Max(parent->end, boxes[i].end);
	}
	for (uint32 i = 0; graph->options.by_clock && i < graph->boxes.count; i++)
		if (boxes[i].kind == BOX_THREAD)
		{
			boxes[i].start = 0;
			boxes[i].end = boxes[0].end;
		}
	prune(graph);
}
