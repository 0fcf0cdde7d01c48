/*
 * pool.c
 *		The strings, frames and stacks of many rows, interned together.
 */
#include "storage/pool.h"

#include "utils/memutils.h"

Pool *
pool_create(bool details)
{
	static uint64 serial;
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "profile pool", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Pool *pool = new_array(Pool, 1);

	pool->context = context;
	pool->symbols = profile_create(FORMAT_MIXED, DETAIL_STACKS);
	pool->details = details;
	pool->serial = ++serial;
	pool->holders = 1;
	pool->few_nodes = PG_UINT32_MAX;
	MemoryContextSwitchTo(caller);
	return pool;
}

void
pool_release(Pool *pool)
{
	if (--pool->holders == 0)
		MemoryContextDelete(pool->context);
}

MemoryContext
pool_enter(Pool *pool)
{
	Assert(!pool->changing);
	pool->changing = true;
	return MemoryContextSwitchTo(pool->context);
}

void
pool_leave(Pool *pool, MemoryContext caller)
{
	pool->changing = false;
	MemoryContextSwitchTo(caller);
}

MemoryContext
pool_held_context(Pool *pool)
{
	if (pool->held == NULL)
		pool->held = AllocSetContextCreate(pool->context, "profile parts",
										   ALLOCSET_DEFAULT_SIZES);
	return pool->held;
}

void *
pool_find_note(Pool *pool, NoteKind kind, Str key)
{
	Notes *notes = &pool->notes[kind];

	if (notes->last >= notes->contents.count ||
		!str_equal(notes->keys.keys.items[notes->last], key))
		notes->last = dict_find(&notes->keys, key.data, key.len);
	return notes->last == NOT_FOUND ? NULL : notes->contents.items[notes->last];
}

void
pool_add_note(Pool *pool, NoteKind kind, Str key, void *note)
{
	Notes *notes = &pool->notes[kind];

	Assert(pool->changing && pool_find_note(pool, kind, key) == NULL);
	VECTOR_PUSH(notes->contents) = note;
	dict_add(&notes->keys, key.data, key.len);
}

uint32 *
pool_slots(Pool *pool)
{
	uint32 needed = pool->symbols->stacks.nodes.count;

	if (unlikely(pool->slot_count < needed))
	{
		MemoryContext caller = pool_enter(pool);

		needed += needed / 4;
		pool->slots =
			grow_array(pool->slots, sizeof(uint32), pool->slot_count, needed);
		pool->slot_count = needed;
		pool_leave(pool, caller);
	}
	return pool->slots;
}

StackList
pool_map_stacks(Pool *pool, StackMap *map, StackList list)
{
	uint32 count = list.count + list.link_nodes;
	uint32 *mapped = palloc(count * sizeof(uint32));
	MemoryContext caller = pool_enter(pool);

	map_stacks(map, list.nodes, count, mapped);
	pool_leave(pool, caller);
	list.nodes = mapped;
	return list;
}

StackList
stack_list_create(uint32 count, uint32 link_nodes, uint32 metrics)
{
	size_t cells = (size_t) count * metrics;
	int64 **columns =
		new_raw(metrics * sizeof(int64 *) + cells * sizeof(int64) +
				((size_t) count + link_nodes) * sizeof(uint32));
	int64 *weights = (int64 *) (columns + metrics);

	for (uint32 m = 0; m < metrics; m++)
		columns[m] = weights + (size_t) m * count;
	return (StackList){count, (uint32 *) (weights + cells), columns,
					   link_nodes};
}

void
stack_list_drop_weightless(StackList *list, uint32 metrics)
{
	for (uint32 i = 0; i < list->count; i++)
	{
		uint32 m = 0;

		CHECK_FOR_INTERRUPTS();
		while (m < metrics && list->weights[m][i] == 0)
			m++;
		if (m == metrics)
			list->nodes[i] = DROPPED;
	}
}

void
stack_list_weigh(Profile *into, uint32 target, const uint32 *nodes,
				 const int64 *weights, uint32 count)
{
	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < count; i++)
	{
		if (nodes[i] != DROPPED)
			profile_weigh_stack(into, nodes[i], target, weights[i]);
	}
}
