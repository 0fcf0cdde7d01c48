/*
 * name_batch.c
 *		profile_store_named_batch(), which names thin rows and gives them new
 *		symbols.
 *
 * The rows stay lists of nodes in a pool throughout, so each stack of the batch
 * is named once, and no row is made plain.  The first pass over the rows
 * collects their new symbols, and the second encodes them with those.
 */
#include "pg/aggregates/batch.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "base/scratch.h"
#include "pg/datum/debug_files.h"
#include "pg/datum/site.h"
#include "storage/thin_writer.h"

/* Its datums are as they came, and so may be pointers into TOAST. */
typedef struct ThinRow
{
	int64 id;
	Datum thin;
	VECTOR(Datum) files;
} ThinRow;

typedef struct ThinRows
{
	Datum symbols;
	Dict ids;
	VECTOR(ThinRow) rows; /* numbered like their ids */

	/* Most rows have the same files, which are copied once. */
	Dict file_bytes;
	VECTOR(Datum) files;
} ThinRows;

/* A row's stacks in a pool, before and after naming. */
typedef struct NamedRow
{
	const Value *value;
	StackList before;
	StackList after;
} NamedRow;

/* The columns of the result.  The last three are arrays, by row. */
enum
{
	COLUMN_SYMBOLS,
	COLUMN_FULLNESS,
	COLUMN_IDS,
	COLUMN_THINS,
	COLUMN_HAVE_CHANGED,
	COLUMNS
};

static Datum
shared_file(ThinRows *state, Datum file)
{
	uint32 number = dict_add(&state->file_bytes, DatumGetPointer(file),
							 datumGetSize(file, false, -1));

	if (number == state->files.count)
		VECTOR_PUSH(state->files) = datumCopy(file, false, -1);
	return state->files.items[number];
}

/* (state, id, thin, s, file): a row comes once for each of its files. */
SQL_FUNCTION(profile_store_named_batch_step)
{
	ThinRows *state = arg_state(fcinfo, 0);
	MemoryContext caller;
	uint32 number;
	int64 id;

	if (PG_ARGISNULL(1) || PG_ARGISNULL(2) || PG_ARGISNULL(3))
		return state_datum(fcinfo, state);
	caller = MemoryContextSwitchTo(state_context(fcinfo));
	if (state == NULL)
	{
		state = new_array(ThinRows, 1);
		state->symbols = datumCopy(PG_GETARG_DATUM(3), false, -1);
	}
	id = PG_GETARG_INT64(1);
	number = dict_add(&state->ids, &id, sizeof(id));
	if (number == state->rows.count)
		VECTOR_PUSH(state->rows) =
			(ThinRow){id, datumCopy(PG_GETARG_DATUM(2), false, -1)};
	if (!PG_ARGISNULL(4))
		VECTOR_PUSH(state->rows.items[number].files) =
			shared_file(state, PG_GETARG_DATUM(4));
	MemoryContextSwitchTo(caller);
	return state_datum(fcinfo, state);
}

static Str
fetch_datum(const void *datum)
{
	return varlena_bytes(PG_DETOAST_DATUM_PACKED(PointerGetDatum(datum)));
}

static const Value *
open_row(const ThinRows *state, uint32 number, Pool *pool)
{
	Str thin = fetch_datum(DatumGetPointer(state->rows.items[number].thin));
	SymbolsSource source = {thin_symbols_digest(thin), fetch_datum,
							DatumGetPointer(state->symbols)};

	return value_of_thin(thin, source, pool);
}

static NamedRow
name_row(const ThinRows *state, uint32 number, Pool *pool)
{
	const ThinRow *row = &state->rows.items[number];
	const Value *value = open_row(state, number, pool);
	StackList before = value_stacks(value, pool);
	StackMap *map = naming_map(pool, value, row->files.items, row->files.count);

	return (NamedRow){value, before, pool_map_stacks(pool, map, before)};
}

static size_t
nodes_size(StackList list)
{
	return ((size_t) list.count + list.link_nodes) * sizeof(uint32);
}

static bool
has_changed(NamedRow row)
{
	return memcmp(row.before.nodes, row.after.nodes, nodes_size(row.after)) !=
		   0;
}

static bool
any_row_changes(FunctionCallInfo fcinfo, const ThinRows *state)
{
	bool changes = false;

	for (uint32 i = 0; i < state->rows.count && !changes; i++)
	{
		MemoryContext caller = begin_scratch("named row");

		changes = has_changed(name_row(state, i, site_pool(fcinfo, true)));
		end_scratch(caller);
	}
	return changes;
}

/* Adds the next row, and returns its nodes in the batch's pool. */
static uint32 *
add_row(Batch *batch, const ThinRows *state, Pool *pool, Datum *changed)
{
	MemoryContext caller = begin_scratch("named row");
	NamedRow row = name_row(state, batch->rows++, pool);
	const Value *named = value_with_stacks(row.value, pool, row.after);
	StackList list = value_stacks(named, symbols_pool(batch->builder));
	uint32 *nodes = MemoryContextAlloc(caller, nodes_size(list));

	symbols_add_stacks(batch->builder, list, value_samples(row.value));
	memcpy(nodes, list.nodes, nodes_size(list));
	*changed = BoolGetDatum(has_changed(row));
	end_scratch(caller);
	return nodes;
}

/* The weights are read again, since they would take more memory than nodes. */
static Datum
encode_row(ThinWriter *writer, const ThinRows *state, uint32 number, Pool *pool,
		   const uint32 *nodes)
{
	StringInfo out = varlena_begin();
	MemoryContext caller = begin_scratch("named row");

	thin_writer_put(writer, out,
					value_pooled(open_row(state, number, pool), pool), nodes);
	end_scratch(caller);
	return varlena_end(out);
}

static Datum
array_datum(Datum *elements, int count, TupleDesc columns, int column)
{
	Oid type = get_element_type(TupleDescAttr(columns, column)->atttypid);
	int16 length;
	bool is_by_value;
	char alignment;

	get_typlenbyvalalign(type, &length, &is_by_value, &alignment);
	return PointerGetDatum(
		construct_array(elements, count, type, length, is_by_value, alignment));
}

SQL_FUNCTION(profile_store_named_batch_final)
{
	const ThinRows *state = arg_state(fcinfo, 0);
	uint32 **nodes = new_array(uint32 *, state->rows.count);
	Datum *ids = new_array(Datum, state->rows.count);
	Datum *thins = new_array(Datum, state->rows.count);
	Datum *changed = new_array(Datum, state->rows.count);
	StringInfo out = varlena_begin();
	Datum values[COLUMNS];
	bool nulls[COLUMNS] = {0};
	const struct CanonicalOrder *order;
	ThinWriter *writer;
	TupleDesc columns;
	Batch *batch;

	if (!any_row_changes(fcinfo, state))
		PG_RETURN_NULL();
	batch = batch_create(CurrentMemoryContext);
	for (uint32 i = 0; i < state->rows.count && batch_has_room(batch); i++)
		nodes[i] = add_row(batch, state, site_pool(fcinfo, true), &changed[i]);
	values[COLUMN_FULLNESS] = Float8GetDatum(batch_fullness(batch));
	order = symbols_encode(out, batch->builder);
	values[COLUMN_SYMBOLS] = varlena_end(out);

	writer = thin_writer_create(fetch_datum(out->data), order);
	for (int i = 0; i < batch->rows; i++)
	{
		ids[i] = Int64GetDatum(state->rows.items[i].id);
		thins[i] =
			encode_row(writer, state, i, site_pool(fcinfo, true), nodes[i]);
	}

	get_call_result_type(fcinfo, NULL, &columns);
	values[COLUMN_IDS] = array_datum(ids, batch->rows, columns, COLUMN_IDS);
	values[COLUMN_THINS] =
		array_datum(thins, batch->rows, columns, COLUMN_THINS);
	values[COLUMN_HAVE_CHANGED] =
		array_datum(changed, batch->rows, columns, COLUMN_HAVE_CHANGED);
	return HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}
