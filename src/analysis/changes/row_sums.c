/*
 * row_sums.c
 *		What each function weighs in one row.
 *
 * Where stacks repeat from row to row, each is looked up once.  Its path is
 * cached, and the row is summed in the tree of the paths.
 *
 * The stacks of large symbols hardly repeat, so that cache would mostly miss.
 * Such a row comes as an outline, is summed there, and is then added to the
 * paths as a whole.
 */
#include "analysis/changes/row_sums.h"

#include "utils/memutils.h"

static void
forget_symbols(RowSums *sums)
{
	MemoryContextReset(sums->memo_context);
	sums->function_of = sums->path_of = (Memo){0};
}

/* The cached value, or NOT_FOUND. */
static inline uint32
recall(const Memo *memo, uint32 key)
{
	return memo_get(memo, key) - 1;
}

static uint32
remember(RowSums *sums, Memo *memo, uint32 key, uint32 answer)
{
	MemoryContext caller = MemoryContextSwitchTo(sums->memo_context);

	memo_set(memo, key, answer + 1);
	MemoryContextSwitchTo(caller);
	return answer;
}

static pg_noinline uint32
function_of_new_frame(RowSums *sums, const Profile *symbols, uint32 frame)
{
	uint32 function =
		sums->find_function(sums->arg, symbols, frame_at(symbols, frame));

	while (sums->functions.count <= function)
		VECTOR_PUSH(sums->functions) = (RowFunction){0};

	/* sum_stacks() writes one past the functions that it lists. */
	while (sums->listed.capacity <= sums->functions.count)
		sums->listed.items = vector_grow(
			sums->listed.items, &sums->listed.capacity, sizeof(uint32));
	return remember(sums, &sums->function_of, frame, function);
}

static inline uint32
function_at(RowSums *sums, const Profile *symbols, uint32 frame)
{
	uint32 function = recall(&sums->function_of, frame);

	return likely(function != NOT_FOUND)
			   ? function
			   : function_of_new_frame(sums, symbols, frame);
}

/*
 * Adds a stack to the paths, starting from its deepest caller that is there
 * already.
 */
static uint32
add_path(RowSums *sums, const Profile *symbols, uint32 stack)
{
	const TreeNode *nodes = symbols->stacks.nodes.items;
	uint32 path = NOT_FOUND;

	sums->new_stacks.count = 0;
	while (path == NOT_FOUND)
	{
		VECTOR_PUSH(sums->new_stacks) = stack;
		stack = sums->totals ? nodes[stack].parent : ROOT;
		path = stack == ROOT ? ROOT : recall(&sums->path_of, stack);
	}
	while (sums->new_stacks.count > 0)
	{
		uint32 function;

		CHECK_FOR_INTERRUPTS();
		stack = sums->new_stacks.items[--sums->new_stacks.count];
		function = function_at(sums, symbols, nodes[stack].frame);
		path = remember(sums, &sums->path_of, stack,
						paths_call(sums->paths, path, function));
	}
	return path;
}

/*
 * Adds each stack's weight to its leaf.  It also counts, in each node's
 * "waiting", the stacks and callees whose weights sum_stacks() must collect
 * there.
 */
static void
place_stacks(RowSums *sums, const Row *row, int side, double scale)
{
	sums->row_paths.count = 0;
	for (uint32 i = 0; i < row->count; i++)
	{
		uint32 stack = row->stacks[i];
		uint32 n = ROOT;
		Path *paths;

		CHECK_FOR_INTERRUPTS();
		if (row->weights[i] == 0 || stack == DROPPED)
			continue;
		if (stack != ROOT && (n = recall(&sums->path_of, stack)) == NOT_FOUND)
			n = add_path(sums, row->symbols, stack);
		VECTOR_PUSH(sums->row_paths) = n;
		paths = sums->paths->nodes.items;
		paths[n].weight[side] += (double) row->weights[i] * scale;
		paths[n].row_total += row->weights[i];
		if (n != ROOT)
			sums->functions.items[sums->paths->tree.items[n].frame].self +=
				row->weights[i];
		while (paths[n].waiting++ == 0 && n != ROOT)
			n = sums->paths->tree.items[n].parent;
	}
}

/*
 * Sums the row's weights towards the root, visiting each node once, and returns
 * the total.
 */
static int64
sum_stacks(RowSums *sums)
{
	const TreeNode *nodes = sums->paths->tree.items;
	Path *paths = sums->paths->nodes.items;
	RowFunction *functions = sums->functions.items;
	uint32 *listed = sums->listed.items;
	uint32 count = 0;
	int64 whole;

	for (uint32 i = 0; i < sums->row_paths.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		for (uint32 n = sums->row_paths.items[i];
			 --paths[n].waiting == 0 && n != ROOT; n = nodes[n].parent)
		{
			RowFunction *function = &functions[nodes[n].frame];
			int64 total = paths[n].row_total;

			/* Whether a function is new to the row cannot be predicted. */
			if (paths[n].outermost)
			{
				listed[count] = nodes[n].frame;
				count += function->total == 0;
				function->total += total;
			}
			paths[nodes[n].parent].row_total += total;
			paths[n].row_total = 0;
		}
	}
	sums->listed.count = count;
	whole = paths[ROOT].row_total;
	paths[ROOT].row_total = 0;
	return whole;
}

/* Without totals, only the functions at which stacks end are counted. */
static void
sum_leaves(RowSums *sums, const Row *row)
{
	for (uint32 n = ROOT + 1; n < row->outline.count; n++)
	{
		int64 self = outline_self(&row->outline, n);
		uint32 number;
		RowFunction *function;

		if (self == 0)
			continue;
		number = function_at(sums, row->symbols, row->outline.frames[n]);
		function = &sums->functions.items[number];
		if (function->self == 0)
			VECTOR_PUSH(sums->listed) = number;
		function->total = function->self += self;
	}
}

/* The outline's nodes, of which it is not known yet which are outermost. */
static PathCall *
list_calls(RowSums *sums, const Row *row)
{
	const Outline outline = row->outline; /* a copy stays in registers */
	PathCall *calls = raw_array(PathCall, outline.count);
	uint32 *parents = outline_parents(&outline);

	for (uint32 n = ROOT + 1; n < outline.count; n++)
		calls[n] = (PathCall){
			parents[n], function_at(sums, row->symbols, outline.frames[n])};
	pfree(parents);
	return calls;
}

/* Recursion is too irregular to predict, so that takes no branch. */
static void
sum_totals(RowSums *sums, Outline outline, PathCall *calls)
{
	RowFunction *functions = sums->functions.items;
	uint32 *listed = raw_array(uint32, outline.count);
	uint32 count = 0;

	CHECK_FOR_INTERRUPTS();
	for (uint32 n = ROOT + 1; n < outline.count; n++)
	{
		RowFunction *function = &functions[calls[n].function];
		int64 is_outermost = n >= function->until;

		listed[count] = calls[n].function;
		count += function->until == 0;
		calls[n].outermost = is_outermost;
		function->total += outline_total(&outline, n) & -is_outermost;
		function->until = Max(function->until, outline.ends[n]);
	}
	for (uint32 i = 0; i < count; i++)
		VECTOR_PUSH(sums->listed) = listed[i];
	pfree(listed);
}

/* The stacks are listed first, so that their paths are fetched together. */
static void
weigh_paths(RowSums *sums, Outline outline, const PathCall *calls, int side,
			double scale)
{
	uint32 *stacks = raw_array(uint32, outline.count);
	Path *paths = sums->paths->nodes.items;
	uint32 count = 0;

	for (uint32 n = ROOT; n < outline.count; n++)
	{
		stacks[count] = n;
		count += outline_self(&outline, n) != 0;
	}
	for (uint32 i = 0; i < count; i++)
	{
		const PathCall *call = &calls[stacks[i]];
		int64 self = outline_self(&outline, stacks[i]);

		paths[call->node].weight[side] += (double) self * scale;
		if (call->node != ROOT)
			sums->functions.items[call->function].self += self;
	}
	pfree(stacks);
}

static void
sum_outline(RowSums *sums, const Row *row, int side, double scale)
{
	PathCall *calls = list_calls(sums, row);

	sum_totals(sums, row->outline, calls);
	paths_follow(sums->paths, calls, row->outline.count);
	weigh_paths(sums, row->outline, calls, side, scale);
	pfree(calls);
}

int64
sum_row(RowSums *sums, const Row *row, int side, double scale)
{
	if (row->pool_serial == 0 || row->pool_serial != sums->pool_serial)
		forget_symbols(sums);
	sums->pool_serial = row->pool_serial;
	while (sums->listed.count > 0)
		sums->functions.items[sums->listed.items[--sums->listed.count]] =
			(RowFunction){0};
	if (row->outline.count == 0)
	{
		place_stacks(sums, row, side, scale);
		return sum_stacks(sums);
	}
	if (sums->totals)
		sum_outline(sums, row, side, scale);
	else
		sum_leaves(sums, row);
	return outline_total(&row->outline, ROOT);
}
