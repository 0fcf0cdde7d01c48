/*
 * unions.c
 *		What a large merge remembers of its stacks in the pools of its readers.
 */
#include "storage/unions.h"

/* Readers replace their pools, so the oldest union must make way. */
#define MAX_UNIONS 8

struct Unions
{
	MemoryContext context;
	uint32 metrics;
	uint32 next;			  /* the place that is used next */
	uint64 pools[MAX_UNIONS]; /* their serials, which are never 0 */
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
	for (uint32 i = 0; i < MAX_UNIONS; i++)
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
	MemoryContext caller = MemoryContextSwitchTo(unions->context);
	StackList copy = copy_stacks(stacks, unions->metrics);
	uint32 place = unions->next;

	MemoryContextSwitchTo(caller);
	if (unions->pools[place] != 0)
		pfree(unions->stacks[place].weights);
	unions->stacks[place] = copy;
	unions->pools[place] = pool->serial;
	unions->next = (place + 1) % MAX_UNIONS;
}
