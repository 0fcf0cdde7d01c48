/*
 * batch.c
 *		Bounds a batch of compaction by the memory that it takes.
 */
#include "pg/aggregates/batch.h"

#include "utils/memutils.h"

/*
 * The later steps of compaction take several times what names do here, but not
 * much more than the call tree.  So part of each node's bytes does not count.
 * Larger batches repeat fewer nodes, which makes reading them faster.
 */
#define UNCOUNTED_NODE_BYTES 24

double
batch_fullness(const Batch *batch)
{
	return (double) MemoryContextMemAllocated(batch->context, true) /
		   MAX_BATCH_MEMORY;
}

bool
batch_has_room(const Batch *batch)
{
	size_t nodes = symbols_pool(batch->builder)->symbols->stacks.nodes.count;

	return MemoryContextMemAllocated(batch->context, true) <
		   MAX_BATCH_MEMORY + nodes * UNCOUNTED_NODE_BYTES;
}

Batch *
batch_create(MemoryContext parent)
{
	MemoryContext context =
		AllocSetContextCreate(parent, "profile batch", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Batch *batch = new_array(Batch, 1);

	*batch = (Batch){context, symbols_begin()};
	MemoryContextSwitchTo(caller);
	return batch;
}

SQL_FUNCTION(profile_store_unpacked_size)
{
	const Stored *stored = arg_stored(fcinfo, 0, NEED_HEADER);
	int64 bytes = 0;

	for (int i = 0; i <= SECTION_STACKS; i++)
		bytes += (int64) stored->sections[i].unpacked_size;
	PG_RETURN_INT64(bytes);
}
