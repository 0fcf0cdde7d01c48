/*
 * unions.c
 *		What a large merge remembers of its stacks in the pools of its readers.
 */
#include "storage/unions.h"

/* A reader whose pool is replaced after each row would never find its own. */
#define MAX_UNIONS 4

struct Unions
{
	MemoryContext context;
	uint32 metrics;
	uint32 count;
	uint64 pools[MAX_UNIONS]; /* their serials */
	StackList stacks[MAX_UNIONS];
};

Unions *
unions_create(uint32 metrics)
{
	Unions *unions = palloc(sizeof(Unions));

	*unions = (Unions){CurrentMemoryContext, metrics};
	return unions;
}

/* A merge has no links. */
static StackList
copy_stacks(StackList list, uint32 metrics)
{
	StackList copy = stack_list_create(list.count, 0, metrics);

	memcpy(copy.nodes, list.nodes, list.count * sizeof(uint32));
	for (uint32 m = 0; m < metrics; m++)
		memcpy(copy.weights[m], list.weights[m], list.count * sizeof(int64));
	return copy;
}

bool
unions_find(const Unions *unions, const Pool *pool, StackList *stacks)
{
	for (uint32 i = 0; i < unions->count; i++)
	{
		if (unions->pools[i] == pool->serial)
		{
			*stacks = copy_stacks(unions->stacks[i], unions->metrics);
			return true;
		}
	}
	return false;
}

void
unions_add(Unions *unions, const Pool *pool, StackList stacks)
{
	MemoryContext caller;

	if (unions->count == MAX_UNIONS)
		return;
	caller = MemoryContextSwitchTo(unions->context);
	unions->stacks[unions->count] = copy_stacks(stacks, unions->metrics);
	unions->pools[unions->count++] = pool->serial;
	MemoryContextSwitchTo(caller);
}
