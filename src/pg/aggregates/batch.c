/*
 * batch.c
 *		Bounds a batch of compaction by the memory that it takes.
 */
#include "pg/aggregates/batch.h"

#include "funcapi.h"
#include "utils/memutils.h"

#define MAX_BATCH_MEMORY (96 * MEGABYTE)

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

SQL_FUNCTION(profile_store_batch_step)
{
	Batch *batch = arg_state(fcinfo, 0);

	if (PG_ARGISNULL(1))
		return state_datum(fcinfo, batch);
	if (batch == NULL)
		batch = batch_create(state_context(fcinfo));
	if (batch_has_room(batch))
	{
		symbols_add_profile(batch->builder, arg_stored(fcinfo, 1, NEED_ALL));
		batch->rows++;
	}
	PG_RETURN_POINTER(batch);
}

SQL_FUNCTION(profile_store_batch_final)
{
	const Batch *batch = arg_state(fcinfo, 0);
	StringInfo out = varlena_begin();
	Datum values[] = {0, Int32GetDatum(batch->rows),
					  Float8GetDatum(batch_fullness(batch))};
	bool nulls[lengthof(values)] = {0};
	TupleDesc columns;

	get_call_result_type(fcinfo, NULL, &columns);
	symbols_encode(out, batch->builder);
	values[0] = varlena_end(out);
	return HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}

SQL_FUNCTION(profile_store_unpacked_size)
{
	const Stored *stored = arg_stored(fcinfo, 0, NEED_HEADER);
	int64 bytes = 0;

	for (int i = 0; i <= SECTION_STACKS; i++)
		bytes += (int64) stored->sections[i].unpacked_size;
	PG_RETURN_INT64(bytes);
}
