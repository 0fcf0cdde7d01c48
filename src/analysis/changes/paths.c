/*
 * paths.c
 *		The stacks of two groups of rows, as functions, summed in bounded space.
 */
#include "analysis/changes/paths.h"

#include "utils/memutils.h"

/* About 16 MB.  Pruning keeps a quarter, down to 1 in 65,536 of the weight. */
#define MAX_PATHS (256 * 1024)
#define KEPT_PATHS (MAX_PATHS / 4)

Paths *
paths_create(MemoryContext parent)
{
	MemoryContext context = AllocSetContextCreate(parent, "profile paths",
												  ALLOCSET_START_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Paths *paths = palloc0(sizeof(Paths));

	paths->context = context;
	tree_init(&paths->tree);
	VECTOR_PUSH(paths->nodes) = (Path){0};
	MemoryContextSwitchTo(caller);
	return paths;
}

/* Nodes are mostly added depth-first, so the cursor has not far to go. */
static void
move_cursor(Paths *paths, uint32 to)
{
	const TreeNode *nodes = paths->tree.nodes.items;
	uint32 from = paths->cursor;

	paths->cursor = to;
	while (from != to)
	{
		if (nodes[from].depth >= nodes[to].depth)
		{
			paths->on_path.items[nodes[from].frame]--;
			from = nodes[from].parent;
		}
		else
		{
			paths->on_path.items[nodes[to].frame]++;
			to = nodes[to].parent;
		}
	}
}

uint32
paths_call(Paths *paths, uint32 caller, uint32 function)
{
	MemoryContext old = MemoryContextSwitchTo(paths->context);
	uint32 node = tree_child(&paths->tree, caller, function);

	if (node == paths->nodes.count)
	{
		while (paths->on_path.count <= function)
			VECTOR_PUSH(paths->on_path) = 0;
		move_cursor(paths, caller);
		VECTOR_PUSH(paths->nodes) =
			(Path){.outermost = paths->on_path.items[function] == 0};
	}
	MemoryContextSwitchTo(old);
	return node;
}

/*
 * Copies the weights of a range of sides.  Either array may be NULL, to keep
 * all numbers or all nodes.
 */
static void
copy_paths(Paths *to, const Paths *from, const uint32 *functions,
		   const bool *kept, int first_side, int last_side)
{
	uint32 *copies = new_array(uint32, from->nodes.count);

	for (uint32 n = 0; n < from->nodes.count; n++)
	{
		const TreeNode *node = &from->tree.nodes.items[n];

		CHECK_FOR_INTERRUPTS();
		copies[n] = copies[node->parent];
		if (n != ROOT && (kept == NULL || kept[n]))
			copies[n] =
				paths_call(to, copies[n],
						   functions ? functions[node->frame] : node->frame);
		for (int side = first_side; side <= last_side; side++)
			to->nodes.items[copies[n]].weight[side] +=
				from->nodes.items[n].weight[side];
	}
	pfree(copies);
}

void
paths_add(Paths *paths, const Paths *more, const uint32 *before,
		  const uint32 *after)
{
	if (before == after)
		copy_paths(paths, more, before, NULL, 0, 1);
	else
	{
		copy_paths(paths, more, before, NULL, 0, 0);
		copy_paths(paths, more, after, NULL, 1, 1);
	}
}

/* The heaviest first, and a caller before its equally heavy callee. */
static int
compare_totals(uint32 a, uint32 b, const void *arg)
{
	const double *totals = arg;

	DECIDE_BY(COMPARE(totals[b], totals[a]));
	return COMPARE(a, b);
}

Paths *
paths_prune(Paths *paths, MemoryContext parent, const int64 *rows)
{
	uint32 count = paths->nodes.count;
	MemoryContext caller;
	Paths *pruned;
	double *totals;
	uint32 *order;
	bool *kept;

	if (count <= MAX_PATHS)
		return paths;
	caller = MemoryContextSwitchTo(paths->context);
	totals = new_array(double, count);
	for (uint32 n = count - 1; n > ROOT; n--)
	{
		CHECK_FOR_INTERRUPTS();
		for (int side = 0; side < 2; side++)
			totals[n] += paths->nodes.items[n].weight[side] /
						 (double) Max(rows[side], 1);
		totals[paths->tree.nodes.items[n].parent] += totals[n];
	}
	order = sorted_ids(count, compare_totals, totals);
	kept = new_array(bool, count);
	for (uint32 i = 0; i < KEPT_PATHS; i++)
		kept[order[i]] = true;
	pruned = paths_create(parent);
	copy_paths(pruned, paths, NULL, kept, 0, 1);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(paths->context);
	return pruned;
}
