/*
 * encode_sum.c
 *		Encodes the result of a merge directly from its pool.
 *
 * Copying the stacks into a profile of their own and sorting it takes twice as
 * long as writing them.  So if the merge uses a large part of the pool, the
 * pool itself is encoded, with the merge's sums as its weights.  The groups of
 * a query can then share one sort too, because the canonical order of a group
 * is that of the whole pool with the unused items left out.
 */
#include "storage/encode_sum.h"

#include "storage/sections.h"

/*
 * The canonical order of a whole pool, kept as a note of that pool.  It is
 * cached only after two encodings at the same pool size, since sorting a pool
 * that is still growing would be wasted.
 */
typedef struct PoolOrder
{
	uint32 nodes_seen; /* the pool's node count at the last encoding */
	Ordered frames;	   /* ids only, no ranks */
	uint32 *positions; /* by node of the pool; NULL until cached */
	SortedNode *nodes; /* by position; all are stacks */
} PoolOrder;

bool
is_large_sum(const Value *value)
{
	return value_fills_pool(value) && value->stored == NULL &&
		   value->profile == NULL && !value->pool->changing;
}

/*
 * A profile that shares the pool's symbols, and has no room for weights yet.
 * No string, frame or node may be added to it.
 */
static Profile *
borrow_symbols(Pool *pool, const Summary *summary)
{
	Profile *p = new_array(Profile, 1);
	Metric *metrics = new_array(Metric, summary->metric_count);
	MemoryContext caller = pool_enter(pool);

	for (uint32 m = 0; m < summary->metric_count; m++)
	{
		metrics[m].name = profile_name(pool->symbols, summary->metrics[m].name);
		metrics[m].unit = profile_name(pool->symbols, summary->metrics[m].unit);
	}
	pool_leave(pool, caller);

	*p = *pool->symbols;
	p->format = summary->format;
	p->extent = summary->extent;
	p->metrics.items = metrics;
	p->metrics.count = summary->metric_count;
	p->default_metric = summary->default_metric;
	p->stack_capacity = 0;
	return p;
}

#define copy_array(items, count)                                               \
	memcpy(new_raw((count) * sizeof(*(items))), items,                         \
		   (count) * sizeof(*(items)))

static void
sort_whole_pool(Pool *pool, const Summary *summary, PoolOrder *note)
{
	Profile *all = borrow_symbols(pool, summary);
	uint32 nodes = all->stacks.nodes.count;
	CanonicalOrder *order;
	SortedTree tree;
	MemoryContext caller;

	all->metrics.count = 1;
	profile_reserve_stacks(all, nodes);
	for (uint32 n = 0; n < nodes; n++)
		all->metrics.items[0].stack_weights[n] = 1;
	order = canonical_order(all);
	tree = sorted_tree_in_order(order);

	caller = pool_enter(pool);
	note->frames.count = order->frames.count;
	note->frames.ids = copy_array(order->frames.ids, order->frames.count);
	note->positions = copy_array(order->nodes.ranks, nodes);
	note->nodes = copy_array(tree.nodes, nodes);
	pool_leave(pool, caller);
}

/* The cached order, or NULL if the pool has grown since the last encoding. */
static const PoolOrder *
order_of_pool(Pool *pool, const Summary *summary)
{
	PoolOrder *note = pool_find_note(pool, NOTE_OF_ORDER, STR(""));
	uint32 nodes = pool->symbols->stacks.nodes.count;

	if (note == NULL)
	{
		MemoryContext caller = pool_enter(pool);

		note = new_array(PoolOrder, 1);
		pool_add_note(pool, NOTE_OF_ORDER, STR(""), note);
		pool_leave(pool, caller);
	}
	if (note->nodes_seen != nodes)
	{
		if (note->positions)
		{
			pfree(note->frames.ids);
			pfree(note->positions);
			pfree(note->nodes);
		}
		*note = (PoolOrder){nodes};
		return NULL;
	}
	if (note->positions == NULL)
		sort_whole_pool(pool, summary, note);
	return note;
}

/* The pool's tree with the weights of a list, whose totals the profile gets. */
static SortedTree
tree_within(const PoolOrder *whole, const StackList *list, Profile *p)
{
	uint32 nodes = whole->nodes_seen;
	SortedTree tree = sorted_tree_create(nodes, nodes, p->metrics.count);

	memcpy(tree.nodes, whole->nodes, nodes * sizeof(SortedNode));
	for (uint32 m = 0; m < tree.metrics; m++)
	{
		tree.weights[m] = new_array(int64, nodes + 1);
		for (uint32 i = 0; i < list->count; i++)
		{
			if (list->nodes[i] != DROPPED)
				tree.weights[m][whole->positions[list->nodes[i]]] +=
					list->weights[m][i];
		}
	}
	sorted_tree_prune(&tree);
	sorted_tree_count_weights(&tree, p);
	return tree;
}

void
encode_sum(StringInfo out, const Value *sum)
{
	const StackList *list = &sum->stacks;
	const PoolOrder *whole = order_of_pool(sum->pool, &sum->summary);
	Profile *p = borrow_symbols(sum->pool, &sum->summary);

	if (whole)
	{
		SortedTree tree = tree_within(whole, list, p);

		put_weighted(out, p, whole->frames, &tree);
		return;
	}
	profile_reserve_stacks(p, p->stacks.nodes.count);
	for (uint32 m = 0; m < p->metrics.count; m++)
		stack_list_weigh(p, m, list->nodes, list->weights[m], list->count);
	stored_encode(out, p);
}
