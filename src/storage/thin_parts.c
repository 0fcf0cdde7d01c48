/*
 * thin_parts.c
 *		Reads thin parts that have the same symbols, without interning those.
 */
#include "storage/thin_parts.h"

#include "storage/column.h"
#include "storage/sections.h"

/* Picking a stack costs about as much as decoding this many nodes. */
#define NODES_PER_PICKED_STACK 8

#define PREFETCH_STACKS 256

/* A symbols value in the form from which single stacks can be copied. */
typedef struct SymbolsTree
{
	Profile *profile;  /* its tree is in depth-first order, and read-only */
	uint32 *stacks;	   /* by number, its node there */
	StackMap *to_pool; /* which holds the symbols, or NULL until it is needed */
} SymbolsTree;

static SymbolsTree *
decode_tree(const Stored *inner)
{
	SymbolsTree *tree = palloc0(sizeof(SymbolsTree));
	StoredOutline stored;

	tree->profile = profile_create(FORMAT_MIXED, DETAIL_STACKS);
	stored = get_tree(inner, get_frames(inner, tree->profile, true));
	tree->profile->stacks = outline_tree(&stored.outline);
	tree->stacks = stored.stacks;
	pfree(stored.outline.frames);
	pfree(stored.outline.ends);
	return tree;
}

static SymbolsTree *
kept_tree(HeldSymbols *symbols)
{
	if (symbols->tree == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(symbols->context);

		symbols->tree = decode_tree(symbols->inner);
		MemoryContextSwitchTo(caller);
	}
	return symbols->tree;
}

static uint64
count_stacks(PartList thin)
{
	uint64 count = 0;

	for (uint32 i = 0; i < thin.count; i++)
		count += thin.items[i].stacks;
	return count;
}

static bool
are_few(PartList thin)
{
	return count_stacks(thin) * NODES_PER_PICKED_STACK <
		   thin.items->symbols->inner->nodes;
}

bool
thin_parts_are_many(PartList thin)
{
	return count_stacks(thin) >= thin.items->symbols->inner->stacks;
}

bool
thin_parts_should_pick(PartList thin)
{
	HeldSymbols *symbols = thin.items->symbols;
	bool was_used = symbols->was_used;

	symbols->was_used = true;
	return was_used && are_few(thin);
}

/* A thin row, opened at the column of one metric. */
typedef struct Column
{
	uint32 count;
	int64 total;
	ThinColumns row;
} Column;

/* Returns false if the row lacks the metric. */
static bool
open_column(Column *column, const Stored *thin, const Stored *symbols, Str name)
{
	uint32 metric = summary_find_metric(&thin->summary, name);

	CHECK_FOR_INTERRUPTS();
	if (metric == NOT_FOUND)
		return false;
	*column = (Column){thin->stacks, thin->summary.metrics[metric].total,
					   thin_columns(thin, symbols->stacks)};
	for (uint32 m = 0; m < metric; m++)
		get_column(&column->row.weights, column->row.scratch, thin->stacks);
	return true;
}

ThinSums
thin_sums_begin(const Stored *symbols)
{
	return (ThinSums){symbols, new_array(int64, symbols->stacks + 1)};
}

void
thin_sums_add(ThinSums *sums, const Stored *thin, Str metric)
{
	Column column;

	if (!open_column(&column, thin, sums->symbols, metric))
		return;
	corrupt_unless(add_column(&column.row.weights, sums->weights,
							  column.row.numbers, column.count,
							  &sums->magnitude) == column.total,
				   "total");
	sums->total += column.total;
	thin_columns_free(&column.row);
}

ThinSums
thin_parts_sum(PartList thin, Str metric)
{
	ThinSums sums = thin_sums_begin(thin.items->symbols->inner);

	for (uint32 i = 0; i < thin.count; i++)
		thin_sums_add(&sums, part_open(&thin.items[i]), metric);
	return sums;
}

/* An outline that is being made of stacks in a tree. */
typedef struct Picking
{
	const TreeNode *nodes;
	StackMap *map;
	VECTOR(uint32) frames;
	VECTOR(uint32) ends;
	VECTOR(int64) before;
	int64 sum;
	VECTOR(uint32) path; /* the outline's nodes that are still open, by depth */
	VECTOR(uint32) climbed;
} Picking;

static void
close_path(Picking *p, uint32 depth)
{
	for (; p->path.count > depth; p->path.count--)
		p->ends.items[VECTOR_LAST(p->path)] = p->frames.count;
}

static inline void
open_node(Picking *p, uint32 frame)
{
	VECTOR_PUSH(p->path) = p->frames.count;
	VECTOR_PUSH(p->frames) = frame;
	VECTOR_PUSH(p->ends) = 0;
	VECTOR_PUSH(p->before) = p->sum;
}

/*
 * The tree is in depth-first order, so an ancestor of this stack that comes no
 * later than the previous stack is an ancestor of that too, and is still open.
 */
static void
pick_stack(Picking *p, uint32 node, uint32 previous)
{
	for (; node > previous; node = p->nodes[node].parent)
		VECTOR_PUSH(p->climbed) = p->nodes[node].frame;
	close_path(p, p->nodes[node].depth + 1);
	for (; p->climbed.count > 0; p->climbed.count--)
		open_node(p, map_frame(p->map, VECTOR_LAST(p->climbed)));
}

/*
 * The tree is far larger than the processor's cache, and a climb waits for each
 * node in turn.  So this first climbs from many stacks abreast, which fetches
 * their nodes at the same time.
 */
static void
prefetch_stacks(const TreeNode *tree, const uint32 *stacks, uint32 count,
				uint32 previous)
{
	uint32 nodes[PREFETCH_STACKS];
	uint32 limits[PREFETCH_STACKS];

	for (uint32 i = 0; i < count; i++)
	{
		limits[i] = previous;
		nodes[i] = previous = stacks[i];
	}
	for (uint32 climbing = count; count > 0; count = climbing)
	{
		climbing = 0;
		for (uint32 i = 0; i < count; i++)
		{
			nodes[climbing] = tree[nodes[i]].parent;
			limits[climbing] = limits[i];
			__builtin_prefetch(&tree[nodes[climbing]]);
			climbing += nodes[climbing] > limits[climbing];
		}
	}
}

/* Each row gets nodes of its own, but the root is shared and weighed last. */
static void
pick_row(Picking *p, const uint32 *stacks, Column *column, int64 *at_root,
		 int64 *magnitude)
{
	int64 *weights = column->row.scratch;
	uint32 *nodes = column->row.numbers;
	uint32 previous = ROOT;
	int64 total = 0;

	get_column(&column->row.weights, weights, column->count);
	for (uint32 i = 0; i < column->count; i++)
		nodes[i] = stacks[nodes[i]];
	for (uint32 i = 0; i < column->count; i++)
	{
		uint32 node = nodes[i];

		CHECK_FOR_INTERRUPTS();
		if (i % PREFETCH_STACKS == 0)
			prefetch_stacks(p->nodes, nodes + i,
							Min(column->count - i, PREFETCH_STACKS), previous);
		add_magnitude(magnitude, weights[i]);
		total += weights[i];
		if (node == ROOT)
			*at_root += weights[i];
		else
		{
			pick_stack(p, node, previous);
			p->sum += weights[i];
			previous = node;
		}
	}
	corrupt_unless(total == column->total, "total");
	check_limit(p->frames.count, MAX_ITEMS, "number of call-tree nodes");
}

Outline
thin_parts_pick(PartList thin, Str metric, Profile *into, bool *negative)
{
	const SymbolsTree *tree = kept_tree(thin.items->symbols);
	Picking p = {tree->profile->stacks.nodes.items,
				 stack_map_create(tree->profile, into, false, (StackRule){0})};
	int64 at_root = 0;
	int64 magnitude = 0;

	open_node(&p, 0);
	for (uint32 i = 0; i < thin.count; i++)
	{
		Column column;

		if (!open_column(&column, part_open(&thin.items[i]),
						 thin.items->symbols->inner, metric))
			continue;
		pick_row(&p, tree->stacks, &column, &at_root, &magnitude);
		thin_columns_free(&column.row);
	}
	close_path(&p, 0);
	VECTOR_PUSH(p.before) = p.sum;
	for (uint32 n = ROOT + 1; at_root != 0 && n < p.before.count; n++)
		p.before.items[n] += at_root;
	*negative |= p.sum + at_root != magnitude;
	stack_map_free(p.map);
	return (Outline){p.frames.count, p.frames.items, p.ends.items,
					 p.before.items};
}

static StackList
zeroed_list(uint64 count, uint32 metrics)
{
	StackList list;

	check_limit(count * metrics, MAX_WEIGHTS, "number of weights");
	list = stack_list_create(count, 0, metrics);
	set_to_zero(list.weights[0], count * metrics * sizeof(int64));
	return list;
}

/* The rows' stacks, one row after the other. */
static StackList
list_rows(PartList thin, const SymbolsTree *tree, const Summary *summary,
		  const uint32 *targets)
{
	PooledSymbols numbering = {thin.items->symbols->inner->stacks,
							   tree->stacks};
	StackList list = zeroed_list(count_stacks(thin), summary->metric_count);
	uint32 done = 0;

	for (uint32 i = 0; i < thin.count; i++)
	{
		const Stored *stored = part_open(&thin.items[i]);
		const Summary *own = &stored->summary;
		StackList row = thin_stacks(stored, &numbering, own->metric_count);

		memcpy(list.nodes + done, row.nodes, row.count * sizeof(uint32));
		for (uint32 m = 0; m < own->metric_count; m++)
		{
			uint32 place = summary_find_metric(summary, own->metrics[m].name);

			if (targets[place] != NOT_FOUND)
				memcpy(list.weights[place] + done, row.weights[m],
					   row.count * sizeof(int64));
		}
		done += row.count;
		pfree(row.weights);
	}
	return list;
}

/* All stacks of the symbols, with the rows' sums. */
static StackList
list_sums(PartList thin, const SymbolsTree *tree, const Summary *summary,
		  const uint32 *targets)
{
	StackList list =
		zeroed_list(thin.items->symbols->inner->stacks, summary->metric_count);

	memcpy(list.nodes, tree->stacks, list.count * sizeof(uint32));
	for (uint32 m = 0; m < summary->metric_count; m++)
	{
		int64 *sums;

		if (targets[m] == NOT_FOUND)
			continue;
		sums = thin_parts_sum(thin, summary->metrics[m].name).weights;
		memcpy(list.weights[m], sums, list.count * sizeof(int64));
		pfree(sums);
	}
	return list;
}

PartStacks
thin_parts_stacks(PartList thin, const Summary *summary, const uint32 *targets)
{
	HeldSymbols *symbols = thin.items->symbols;
	bool is_kept = thin_parts_should_pick(thin) || symbols->tree;
	const SymbolsTree *tree =
		is_kept ? kept_tree(symbols) : decode_tree(symbols->inner);
	StackList list = are_few(thin) ? list_rows(thin, tree, summary, targets)
								   : list_sums(thin, tree, summary, targets);

	stack_list_drop_weightless(&list, summary->metric_count);
	if (!is_kept)
		pfree(tree->stacks);
	return (PartStacks){tree->profile, list, !is_kept};
}

PartStacks
thin_row_stacks(const Stored *thin, HeldSymbols *symbols)
{
	SymbolsTree *tree = kept_tree(symbols);
	PooledSymbols numbering = {symbols->inner->stacks, tree->stacks};

	return (PartStacks){tree->profile, thin_stacks(thin, &numbering,
												   thin->summary.metric_count)};
}

StackList
thin_row_intern(HeldSymbols *symbols, Pool *pool, StackList list)
{
	SymbolsTree *tree = symbols->tree;

	if (tree->to_pool == NULL)
	{
		MemoryContext caller = pool_enter(pool);

		tree->to_pool = stack_map_create(tree->profile, pool->symbols,
										 pool->details, (StackRule){0});
		pool_leave(pool, caller);
	}
	return pool_map_stacks(pool, tree->to_pool, list);
}

void
part_stacks_free(PartStacks *stacks)
{
	pfree(stacks->list.weights);
	if (stacks->owns_tree)
		pfree(stacks->profile->stacks.nodes.items);
}
