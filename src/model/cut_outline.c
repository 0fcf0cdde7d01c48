/*
 * cut_outline.c
 *		What an outline has below some of its nodes, or above them.
 */
#include "model/cut_outline.h"

#include "base/scratch.h"

/* A tree of this many nodes stays in the processor's cache. */
#define MAX_UNITED_NODES 32768

/* An outline of the root alone, with room for this many nodes. */
static Outline
begin_cut(const Outline *from, uint32 room)
{
	Outline to = outline_create(room);

	to.count = 1;
	to.before = raw_array(int64, room + 1);
	to.before[ROOT] = 0;
	to.is_pruned = from->is_pruned;
	to.side = from->side;
	return to;
}

static Outline
end_cut(Outline to, int64 total)
{
	to.ends[ROOT] = to.count;
	to.before[to.count] = total;
	return to;
}

static Outline
copy_subtrees(const Outline *outline, const uint32 *nodes, uint32 count)
{
	const Outline from = *outline; /* a copy stays in registers */
	uint32 room = 1;
	int64 sum = 0;
	Outline to;

	for (uint32 i = 0; i < count; i++)
		room += from.ends[nodes[i]] - nodes[i];
	to = begin_cut(outline, room);
	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < count; i++)
	{
		uint32 first = nodes[i];
		uint32 moved_by = first - to.count;
		int64 dropped = from.before[first] - sum;

		outline_prefetch(&from, nodes, i, count);
		for (uint32 n = first, end = from.ends[first]; n < end; n++)
		{
			to.frames[to.count] = from.frames[n];
			to.ends[to.count] = from.ends[n] - moved_by;
			to.before[to.count++] = from.before[n] - dropped;
		}
		sum += outline_total(&from, first);
	}
	return end_cut(to, sum);
}

/* A node whose subtree is being added to a union, and its node there. */
typedef struct Ancestor
{
	uint32 end;
	uint32 united;
} Ancestor;

/* Adds up the subtrees, and returns false if their union is not small. */
static bool
unite_subtrees(const Outline *outline, const uint32 *nodes, uint32 count,
			   Tree *tree, int64 *weights)
{
	const Outline from = *outline;
	Ancestor *path = raw_array(Ancestor, Min(from.count, MAX_STACK_DEPTH + 1));

	for (uint32 i = 0; i < count; i++)
	{
		uint32 end = from.ends[nodes[i]];
		Ancestor *top = path;

		CHECK_FOR_INTERRUPTS();
		outline_prefetch(&from, nodes, i, count);
		*top = (Ancestor){end, ROOT};
		for (uint32 n = nodes[i]; n < end; n++)
		{
			uint32 united;

			while (top->end <= n)
				top--;
			united = tree_child(tree, top->united, from.frames[n]);
			if (united == MAX_UNITED_NODES)
				return false;
			weights[united] += outline_self(&from, n);
			*++top = (Ancestor){from.ends[n], united};
		}
	}
	return true;
}

/*
 * A function that is called from many places mostly does the same in each.  The
 * union of its subtrees is then far less work for a reader than their copies.
 */
Outline
outline_below(const Outline *outline, const uint32 *nodes, uint32 count)
{
	MemoryContext caller = begin_scratch("profile callees");
	int64 *weights = new_array(int64, Min(outline->count, MAX_UNITED_NODES));
	MemoryContext scratch;
	Outline below;
	bool is_small;
	Tree tree;

	tree_init(&tree);
	is_small = unite_subtrees(outline, nodes, count, &tree, weights);
	scratch = MemoryContextSwitchTo(caller);
	below = is_small ? outline_of_weighted(&tree, weights)
					 : copy_subtrees(outline, nodes, count);
	below.side = outline->side;
	MemoryContextDelete(scratch);
	return below;
}

/*
 * Between two of the given nodes, those are kept whose subtrees reach the
 * second.  That is too irregular to predict, so it takes no branch.  A kept
 * node has its former end until it is closed.
 */
Outline
outline_above(const Outline *outline, const uint32 *nodes, uint32 count)
{
	const Outline from = *outline;
	Outline to = begin_cut(outline, from.count);
	uint32 *path = raw_array(uint32, Min(from.count, MAX_STACK_DEPTH + 1));
	uint32 *top = path;
	uint32 n = ROOT + 1;
	int64 sum = 0;

	*top = ROOT;
	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < count; i++)
	{
		uint32 node = nodes[i];
		uint32 added = to.count;

		outline_prefetch(&from, nodes, i, count);
		while (to.ends[*top] <= node)
			to.ends[*top--] = to.count;
		for (; n <= node; n++)
		{
			to.frames[to.count] = from.frames[n];
			to.ends[to.count] = from.ends[n];
			to.count += from.ends[n] > node;
		}
		for (; added < to.count; added++)
		{
			to.before[added] = sum;
			*++top = added;
		}
		sum += outline_total(&from, node);
		n = from.ends[node];
	}
	while (top > path)
		to.ends[*top--] = to.count;
	pfree(path);
	return end_cut(to, sum);
}
