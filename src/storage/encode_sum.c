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
	Ordered frames;	   /* ids only, no ranks; empty until cached */
	Ordered nodes;
} PoolOrder;

bool
is_large_sum(const Value *value)
{
	return value_fills_pool(value) && value->stored == NULL &&
		   value->profile == NULL && !value->pool->changing;
}

/* A profile that shares the pool's symbols.  Nothing may be added to it. */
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
	for (uint32 m = 0; m < summary->metric_count; m++)
		metrics[m].stack_weights = new_array(int64, p->stacks.nodes.count);
	return p;
}

static Ordered
copy_ids(Ordered from)
{
	return (Ordered){from.count, memcpy(new_array(uint32, from.count), from.ids,
										from.count * sizeof(uint32))};
}

static void
sort_whole_pool(Pool *pool, const Summary *summary, PoolOrder *note)
{
	Profile *all = borrow_symbols(pool, summary);
	CanonicalOrder *order;
	MemoryContext caller;

	for (uint32 n = 0; n < all->stacks.nodes.count; n++)
		all->metrics.items[0].stack_weights[n] = 1;
	order = canonical_order(all);
	caller = pool_enter(pool);
	note->frames = copy_ids(order->frames);
	note->nodes = copy_ids(order->nodes);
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
		if (note->nodes.ids)
		{
			pfree(note->frames.ids);
			pfree(note->nodes.ids);
		}
		*note = (PoolOrder){nodes};
		return NULL;
	}
	if (note->nodes.ids == NULL)
		sort_whole_pool(pool, summary, note);
	return note;
}

static Ordered
only_used(Ordered all, const bool *used, uint32 id_count)
{
	Ordered part = {0, new_array(uint32, all.count),
					new_array(uint32, id_count)};

	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < all.count; i++)
	{
		uint32 id = all.ids[i];

		part.ids[part.count] = id;
		part.ranks[id] = part.count;
		part.count += used[id];
	}
	return part;
}

static CanonicalOrder *
order_within(const Profile *p, const PoolOrder *whole)
{
	CanonicalOrder *order = new_array(CanonicalOrder, 1);
	uint32 nodes = p->stacks.nodes.count;
	bool *is_stack = profile_stacks_in_use(p);
	bool *used = memcpy(new_array(bool, nodes), is_stack, nodes);
	bool *used_frames = new_array(bool, p->frames.keys.count);
	uint32 *by_name = new_array(uint32, p->metrics.count);

	tree_mark_ancestors(&p->stacks, used);
	for (uint32 n = 1; n < nodes; n++)
		used_frames[p->stacks.nodes.items[n].frame] |= used[n];
	for (uint32 m = 0; m < p->metrics.count; m++)
		by_name[m] = m;
	order->profile = p;
	order->metrics = (Ordered){p->metrics.count, by_name, by_name};
	order->frames = only_used(whole->frames, used_frames, p->frames.keys.count);
	order->nodes = only_used(whole->nodes, used, nodes);
	order->stacks = only_used(order->nodes, is_stack, nodes);
	return order;
}

void
encode_sum(StringInfo out, const Value *sum)
{
	const StackList *list = &sum->stacks;
	const PoolOrder *whole = order_of_pool(sum->pool, &sum->summary);
	Profile *p = borrow_symbols(sum->pool, &sum->summary);

	for (uint32 m = 0; m < p->metrics.count; m++)
		stack_list_weigh(p, m, list->nodes, list->weights[m], list->count);
	put_profile(out, whole ? order_within(p, whole) : canonical_order(p),
				NO_STR);
}
