/*
 * compact.c
 *		profile_store_batch() and profile_store_shrink(), which make rows thin.
 *
 * They give what profile_symbols_agg() and profile_shrink() would, but intern
 * each row only once.  The aggregate returns the symbols, and the list of
 * stacks that each thin row is to have.  The UPDATE then puts each list
 * together with the rest of its row.
 *
 * The lists are one bytea: their count, an index by id, and the lists.  It is
 * never stored, but SQL can forge one, so none of it is trusted.
 */
#include "pg/aggregates/batch.h"

#include "funcapi.h"
#include "utils/memutils.h"

#include "base/scratch.h"
#include "pg/datum/site.h"

typedef struct DraftedRow
{
	int64 id;
	ThinDraft draft;
} DraftedRow;

typedef struct Compaction
{
	Batch *batch;
	MemoryContext drafts; /* has the rows */
	VECTOR(DraftedRow) rows;
} Compaction;

typedef struct IndexEntry
{
	int64 id;
	uint32 offset;
	uint32 length;
} IndexEntry;

static Compaction *
begin_compaction(MemoryContext context)
{
	Compaction *state = MemoryContextAllocZero(context, sizeof(Compaction));

	state->batch = batch_create(context);
	state->drafts = AllocSetContextCreate(context, "profile drafts",
										  ALLOCSET_DEFAULT_SIZES);
	return state;
}

/* (state, id, p) */
SQL_FUNCTION(profile_store_batch_step)
{
	Compaction *state = arg_state(fcinfo, 0);
	const Stored *plain;
	MemoryContext caller;
	ThinDraft draft;

	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		return state_datum(fcinfo, state);
	if (state == NULL)
		state = begin_compaction(state_context(fcinfo));
	if (!batch_has_room(state->batch) ||
		MemoryContextMemAllocated(state->drafts, false) >= MAX_BATCH_MEMORY)
		PG_RETURN_POINTER(state);

	plain = arg_stored(fcinfo, 2, NEED_ALL);
	draft = thin_draft(symbols_add_profile(state->batch->builder, plain),
					   plain->summary.metric_count);
	caller = MemoryContextSwitchTo(state->drafts);
	VECTOR_PUSH(state->rows) =
		(DraftedRow){PG_GETARG_INT64(1), thin_draft_copy(draft)};
	MemoryContextSwitchTo(caller);
	PG_RETURN_POINTER(state);
}

/* Both kinds of item begin with an id, which need not be aligned. */
static int
compare_ids(const void *first, const void *second)
{
	int64 a;
	int64 b;

	memcpy(&a, first, sizeof(a));
	memcpy(&b, second, sizeof(b));
	return COMPARE(a, b);
}

static void
put_lists(StringInfo out, Compaction *state,
		  const struct CanonicalOrder *symbols)
{
	uint32 count = state->rows.count;
	int start = out->len;
	int index = start + (int) sizeof(count);

	qsort(state->rows.items, count, sizeof(DraftedRow), compare_ids);
	appendBinaryStringInfo(out, (const char *) &count, sizeof(count));
	appendStringInfoSpaces(out, (int) (count * sizeof(IndexEntry)));
	for (uint32 i = 0; i < count; i++)
	{
		MemoryContext caller = begin_scratch("profile list");
		Str list = thin_list(state->rows.items[i].draft, symbols);
		IndexEntry entry = {state->rows.items[i].id, out->len - start,
							list.len};

		CHECK_FOR_INTERRUPTS();
		memcpy(out->data + index + i * sizeof(entry), &entry, sizeof(entry));
		append_str(out, list);
		end_scratch(caller);
	}
}

SQL_FUNCTION(profile_store_batch_final)
{
	Compaction *state = arg_state(fcinfo, 0);
	StringInfo symbols = varlena_begin();
	StringInfo lists = varlena_begin();
	MemoryContext caller = begin_scratch("profile symbols");
	Datum values[] = {0, Int32GetDatum(state->rows.count),
					  Float8GetDatum(batch_fullness(state->batch)), 0};
	bool nulls[lengthof(values)] = {0};
	TupleDesc columns;

	put_lists(lists, state, symbols_encode(symbols, state->batch->builder));
	end_scratch(caller);
	values[0] = varlena_end(symbols);
	values[3] = varlena_end(lists);
	get_call_result_type(fcinfo, NULL, &columns);
	return HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}

static Str
find_list(Str lists, int64 id)
{
	const void *found;
	IndexEntry entry;
	uint32 count;

	corrupt_unless(lists.len >= sizeof(count), "size");
	memcpy(&count, lists.data, sizeof(count));
	corrupt_unless(count <= (lists.len - sizeof(count)) / sizeof(entry),
				   "size");
	found = bsearch(&id, lists.data + sizeof(count), count, sizeof(entry),
					compare_ids);
	corrupt_unless(found != NULL, "id of a row");
	memcpy(&entry, found, sizeof(entry));
	corrupt_unless((uint64) entry.offset + entry.length <= lists.len, "size");
	return (Str){lists.data + entry.offset, entry.length};
}

/* (id, p, s, lists) */
SQL_FUNCTION(profile_store_shrink)
{
	const Stored *plain = arg_stored(fcinfo, 1, NEED_ALL);
	const HeldSymbols *symbols = held_symbols(arg_bytes(fcinfo, 2));
	StringInfo out = varlena_begin();
	int start = out->len;

	thin_encode_with_list(out, plain,
						  find_list(arg_bytes(fcinfo, 3), PG_GETARG_INT64(0)),
						  &symbols->source, site_pool(fcinfo, true));
	thin_validate(thin_open((Str){out->data + start, out->len - start}));
	return varlena_end(out);
}
