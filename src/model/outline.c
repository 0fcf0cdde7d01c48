/*
 * outline.c
 *		A call tree with one metric, as flat arrays in depth-first order.
 */
#include "model/outline.h"

Outline
outline_create(uint32 count)
{
	Outline outline = {count, raw_array(uint32, count),
					   raw_array(uint32, count)};

	outline.frames[ROOT] = 0;
	outline.ends[ROOT] = count;
	return outline;
}

Outline
outline_of_marked(const Tree *tree, const bool *marked, const int64 *weights)
{
	const TreeNode *nodes = tree->nodes.items;
	uint32 count = tree->nodes.count;
	uint32 *below = new_array(uint32, count);
	uint32 *next = raw_array(uint32, count); /* the place for a next child */
	Outline outline;

	for (uint32 n = count - 1; n > ROOT; n--)
		below[nodes[n].parent] += marked[n] + below[n];
	outline = outline_create(1 + below[ROOT]);
	outline.is_pruned = true;
	outline.before = raw_array(int64, outline.count + 1);
	outline.before[ROOT] = 0;
	outline.before[ROOT + 1] = weights[ROOT];
	next[ROOT] = ROOT + 1;
	for (uint32 n = ROOT + 1; n < count; n++)
	{
		uint32 place;

		CHECK_FOR_INTERRUPTS();
		if (!marked[n])
			continue;
		place = next[nodes[n].parent];
		next[n] = place + 1;
		next[nodes[n].parent] = outline.ends[place] = place + 1 + below[n];
		outline.frames[place] = nodes[n].frame;
		outline.before[place + 1] = weights[n];
	}
	for (uint32 n = 0; n < outline.count; n++)
		outline.before[n + 1] += outline.before[n];
	pfree(below);
	pfree(next);
	return outline;
}

Outline
outline_of_weighted(const Tree *tree, const int64 *weights)
{
	bool *marked = raw_array(bool, tree->nodes.count);
	Outline outline;

	for (uint32 n = 0; n < tree->nodes.count; n++)
		marked[n] = weights[n] != 0;
	tree_mark_ancestors(tree, marked);
	outline = outline_of_marked(tree, marked, weights);
	pfree(marked);
	return outline;
}

void
outline_weigh(Outline *outline, const uint32 *stacks, const int64 *weights,
			  uint32 count)
{
	int64 *before = new_array(int64, outline->count + 1);
	int64 sum = 0;

	for (uint32 i = 0; i < count; i++)
		before[stacks[i] + 1] = weights[i];
	CHECK_FOR_INTERRUPTS();
	for (uint32 n = 1, last = outline->count; n <= last; n++)
		before[n] = sum += before[n];
	outline->before = before;
}

Outline
outline_pruned(const Outline *outline)
{
	const Outline from = *outline; /* a copy stays in registers */
	uint32 *places = raw_array(uint32, from.count + 1);
	uint32 *kept = raw_array(uint32, from.count + 1); /* by place, its node */
	uint32 count = ROOT + 1;
	Outline to;

	CHECK_FOR_INTERRUPTS();
	kept[ROOT] = ROOT;
	for (uint32 n = ROOT + 1; n < from.count; n++)
	{
		places[n] = count;
		kept[count] = n;
		count += (outline_total(&from, n) != 0) & (from.frames[n] != NOT_FOUND);
	}
	places[from.count] = count;

	to = (Outline){count,
				   kept,
				   raw_array(uint32, count),
				   raw_array(int64, count + 1),
				   .is_pruned = true,
				   .side = from.side};
	for (uint32 place = ROOT; place < count; place++)
	{
		uint32 n = kept[place]; /* its frame now takes that room */

		to.frames[place] = from.frames[n];
		to.ends[place] = places[from.ends[n]];
		to.before[place] = from.before[n];
	}
	to.before[count] = from.before[from.count];
	pfree(places);
	return to;
}

void
outline_free(Outline *outline)
{
	pfree(outline->frames);
	pfree(outline->ends);
	pfree(outline->before);
}

uint32 *
outline_parents(const Outline *outline)
{
	const uint32 *ends = outline->ends;
	uint32 *parents = raw_array(uint32, outline->count + 1);

	/*
	 * First each node gets its previous sibling, which is the outermost node
	 * that ends there, or else itself.  Neither loop has a branch, since that
	 * would often be mispredicted.
	 */
	CHECK_FOR_INTERRUPTS();
	for (uint32 n = outline->count - 1; n > ROOT; n--)
		parents[ends[n]] = parents[n] = n;
	for (uint32 n = ROOT + 1, count = outline->count; n < count; n++)
	{
		uint32 sibling = parents[n];

		parents[n] = parents[sibling] - (sibling == n);
	}
	parents[ROOT] = ROOT;
	return parents;
}

Tree
outline_tree(const Outline *outline)
{
	uint32 *parents = outline_parents(outline);
	TreeNode *nodes = raw_array(TreeNode, outline->count);

	nodes[ROOT] = (TreeNode){.first_child = outline->count > 1};
	CHECK_FOR_INTERRUPTS();
	for (uint32 n = ROOT + 1; n < outline->count; n++)
		nodes[n] = (TreeNode){parents[n], outline->frames[n],
							  nodes[parents[n]].depth + 1,
							  (n + 1) * (outline->ends[n] > n + 1)};
	pfree(parents);
	return (Tree){{nodes, outline->count, outline->count},
				  .unhashed = outline->count};
}
