/*
 * prune.c
 *		Chooses the boxes that a pruned flame graph keeps.
 *
 * Boxes are taken heaviest first.  No child outweighs its parent and ties go
 * to the earlier box, so those taken always form a tree.
 */
#include "analysis/graph/prune.h"

static int
compare_widths(uint32 a, uint32 b, const void *arg)
{
	const Box *boxes = arg;

	DECIDE_BY(COMPARE(box_width(&boxes[b]), box_width(&boxes[a])));
	return COMPARE(a, b);
}

/*
 * How many of the candidates, taken in order, fit in max_rows.  The root always
 * does.
 */
static uint32
count_fitting(const FlameGraph *graph, const uint32 *candidates, uint32 count,
			  bool folding)
{
	const Box *boxes = graph->boxes.items;
	uint32 *left_out = new_array(uint32, graph->boxes.count);
	uint32 rows;

	if (!folding)
		return Min(count, graph->options.max_rows);
	for (uint32 i = 1; i < graph->boxes.count; i++)
		left_out[boxes[i].parent]++;
	rows = 1 + (left_out[0] > 0);
	for (uint32 i = 1; i < count; i++)
	{
		uint32 box = candidates[i];

		/*
		 * The box needs an (other) row if it has children.  Its parent no
		 * longer needs one if this was the last child left out.
		 */
		rows += 1 + (left_out[box] > 0);
		rows -= --left_out[boxes[box].parent] == 0;
		if (rows > graph->options.max_rows)
			return i;
	}
	return count;
}

bool *
choose_boxes(const FlameGraph *graph, bool folding)
{
	const Box *boxes = graph->boxes.items;
	LayoutOptions options = graph->options;
	bool too_many =
		options.max_rows > 0 && graph->boxes.count > options.max_rows;
	uint32 *candidates;
	uint32 count = 0;
	bool *kept;

	if (options.min_share == 0 && !too_many)
		return NULL;
	candidates = new_array(uint32, graph->boxes.count);
	for (uint32 i = 0; i < graph->boxes.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (i == 0 || share_of(box_width(&boxes[i]), box_width(&boxes[0])) >=
						  options.min_share)
			candidates[count++] = i;
	}
	if (too_many)
	{
		sort_ids(candidates, count, compare_widths, boxes);
		count = count_fitting(graph, candidates, count, folding);
	}
	kept = new_array(bool, graph->boxes.count);
	for (uint32 i = 0; i < count; i++)
		kept[candidates[i]] = true;
	pfree(candidates);
	return kept;
}
