/*
 * rows.c
 *		Builds the result of every function that returns rows.
 */
#include "pg/datum/rows.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"
#include "utils/typcache.h"

#define MAX_COLUMNS 24

/*
 * The limit on the names of one stack.  Copying a row cannot be cancelled, and
 * a tiny value can repeat a long name.
 */
#define MAX_STACK_BYTES (64 * MEGABYTE)

struct Rows
{
	TupleDesc type;
	Tuplestorestate *set;	/* for a set */
	ArrayBuildState *array; /* for an array */
	uint64 array_bytes;
	Datum single; /* for a single row */

	uint64 text_bytes;
	bool measuring;

	int column;
	Datum values[MAX_COLUMNS];
	bool nulls[MAX_COLUMNS];

	MemoryContext caller;
	MemoryContext scratch; /* current, between begin and end */
	const Profile *p;
	Datum *texts;		 /* by string, made as needed */
	uint32 *stack_bytes; /* by node; made when a row first has a stack */
};

static Rows *
create_rows(const Profile *p)
{
	Rows *rows = palloc0(sizeof(Rows));

	rows->p = p;
	rows->caller = CurrentMemoryContext;
	if (p)
		rows->texts = new_array(Datum, p->strings.keys.count + 1);
	return rows;
}

Rows *
rows_begin(FunctionCallInfo fcinfo, const Profile *p)
{
	Rows *rows = create_rows(p);

	if (fcinfo->flinfo->fn_retset)
	{
		ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

		InitMaterializedSRF(fcinfo, 0);
		rows->type = result->setDesc;
		rows->set = result->setResult;
	}
	else
	{
		Oid result = get_func_rettype(fcinfo->flinfo->fn_oid);
		Oid element = get_element_type(result);

		if (OidIsValid(element))
			rows->array = initArrayResult(element, CurrentMemoryContext, false);
		if (result == RECORDOID)
			rows->type = BlessTupleDesc(
				get_expr_result_tupdesc(fcinfo->flinfo->fn_expr, false));
		else
			rows->type = lookup_rowtype_tupdesc_copy(
				OidIsValid(element) ? element : result, -1);
	}
	rows->scratch = AllocSetContextCreate(CurrentMemoryContext, "profile rows",
										  ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(rows->scratch);
	return rows;
}

Rows *
rows_begin_singly(FunctionCallInfo fcinfo, const Profile *p)
{
	Rows *rows = create_rows(p);

	rows->type = lookup_rowtype_tupdesc_copy(
		get_func_rettype(fcinfo->flinfo->fn_oid), -1);
	return rows;
}

Datum
rows_end(Rows *rows)
{
	MemoryContextSwitchTo(rows->caller);
	MemoryContextDelete(rows->scratch);
	return rows->array ? makeArrayResult(rows->array, rows->caller)
					   : rows->single;
}

void
rows_measure(Rows *rows, bool measuring)
{
	rows->measuring = measuring;
}

uint64
rows_text_bytes(const Rows *rows)
{
	return rows->text_bytes;
}

void
check_result_columns(TupleDesc type, int known)
{
	if (known < type->natts)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("result type has more columns than this version of the "
					   "profile library knows"));
}

static inline void
end_columns(Rows *rows)
{
	CHECK_FOR_INTERRUPTS();

	check_result_columns(rows->type, rows->column);
	rows->column = 0;
}

Datum
row_take(Rows *rows)
{
	end_columns(rows);
	return HeapTupleGetDatum(
		heap_form_tuple(rows->type, rows->values, rows->nulls));
}

void
row_end(Rows *rows)
{
	end_columns(rows);
	if (rows->set)
	{
		if (!rows->measuring)
			tuplestore_putvalues(rows->set, rows->type, rows->values,
								 rows->nulls);
	}
	else
	{
		HeapTuple tuple =
			heap_form_tuple(rows->type, rows->values, rows->nulls);

		if (rows->array)
		{
			/* Rows repeat their names, so a small value could fill memory. */
			rows->array_bytes += tuple->t_len;
			check_limit(rows->array_bytes, MAX_INPUT_BYTES,
						"size in bytes of an array of rows");
			accumArrayResult(rows->array, HeapTupleGetDatum(tuple), false,
							 rows->type->tdtypeid, rows->caller);
		}
		else
		{
			MemoryContextSwitchTo(rows->caller);
			rows->single = heap_copy_tuple_as_datum(tuple, rows->type);
		}
	}
	MemoryContextReset(rows->scratch);
}

static inline void
put(Rows *rows, Datum value, bool known)
{
	Assert(rows->column < MAX_COLUMNS);
	rows->values[rows->column] = value;
	rows->nulls[rows->column++] = !known;
}

void
row_null(Rows *rows)
{
	put(rows, (Datum) 0, false);
}

void
row_bool(Rows *rows, bool value)
{
	put(rows, BoolGetDatum(value), true);
}

void
row_int4(Rows *rows, int32 value)
{
	put(rows, Int32GetDatum(value), true);
}

void
row_int8(Rows *rows, int64 value)
{
	put(rows, Int64GetDatum(value), true);
}

void
row_float8(Rows *rows, double value, bool known)
{
	put(rows, Float8GetDatum(value), known);
}

void
row_interval(Rows *rows, int64 nanoseconds, bool known)
{
	Interval *interval = palloc0(sizeof(Interval));

	interval->time = nanoseconds / NS_PER_USEC;
	put(rows, IntervalPGetDatum(interval), known);
}

void
row_nanoseconds(Rows *rows, int64 time)
{
	put(rows, Int64GetDatum(time), time != NO_TIME);
}

void
row_timestamp(Rows *rows, int64 time)
{
	put(rows, timestamp_datum(time), time != NO_TIME);
}

void
row_text(Rows *rows, Str text)
{
	put(rows, text.data ? text_datum(text) : (Datum) 0, text.data != NULL);
}

void
row_word(Rows *rows, const char *ascii)
{
	row_text(rows, ascii ? str_of(ascii) : NO_STR);
}

static void
put_text_array(Rows *rows, Datum *texts, uint32 count)
{
	put(rows,
		PointerGetDatum(construct_array(texts, (int) count, TEXTOID, -1, false,
										TYPALIGN_INT)),
		true);
}

void
row_texts(Rows *rows, const Str *texts, uint32 count)
{
	Datum *datums = new_array(Datum, count);

	for (uint32 i = 0; i < count; i++)
		datums[i] = text_datum(texts[i]);
	put_text_array(rows, datums, count);
}

void
row_hex(Rows *rows, Str bytes)
{
	char *digits = palloc(2 * bytes.len);

	row_text(rows, (Str){digits, hex_encode(bytes.data, bytes.len, digits)});
}

static Datum
string_datum(Rows *rows, StringId id)
{
	if (id != NO_STRING && rows->texts[id] == (Datum) 0)
	{
		MemoryContext current = MemoryContextSwitchTo(rows->caller);

		rows->texts[id] = text_datum(string_at(rows->p, id));
		MemoryContextSwitchTo(current);
	}
	return rows->texts[id];
}

void
row_string(Rows *rows, StringId id)
{
	Datum text = string_datum(rows, id);

	if (id != NO_STRING)
		rows->text_bytes += VARSIZE(DatumGetPointer(text));
	put(rows, text, id != NO_STRING);
}

void
row_jsonb(Rows *rows, Str json)
{
	rows->text_bytes += json.len;
	if (json.data == NULL || rows->measuring)
		row_null(rows);
	else
		put(rows, jsonb_datum(json), true);
}

void
row_frame(Rows *rows, const Frame *frame)
{
	row_string(rows, frame->name);
	row_string(rows, frame->file);
	put(rows, Int32GetDatum(frame->line), frame->line > 0);
	row_string(rows, frame->module);
	put(rows, BoolGetDatum(frame->in_app == IN_APP_YES),
		frame->in_app != IN_APP_UNKNOWN);
}

void
row_prefetch_frame(const Rows *rows, const Frame *frame)
{
	__builtin_prefetch(DatumGetPointer(rows->texts[frame->name]));
	__builtin_prefetch(DatumGetPointer(rows->texts[frame->file]));
	__builtin_prefetch(DatumGetPointer(rows->texts[frame->module]));
}

/* The size of a stack's names in an array, without the padding. */
static uint32
stack_bytes(Rows *rows, uint32 stack)
{
	const Profile *p = rows->p;

	if (rows->stack_bytes == NULL)
	{
		MemoryContext current = MemoryContextSwitchTo(rows->caller);

		rows->stack_bytes = new_array(uint32, p->stacks.nodes.count);
		for (uint32 n = 1; n < p->stacks.nodes.count; n++)
		{
			const TreeNode *node = &p->stacks.nodes.items[n];

			CHECK_FOR_INTERRUPTS();
			rows->stack_bytes[n] =
				rows->stack_bytes[node->parent] + VARHDRSZ +
				string_at(p, frame_at(p, node->frame)->name).len;
		}
		MemoryContextSwitchTo(current);
	}
	return rows->stack_bytes[stack];
}

void
row_stack(Rows *rows, uint32 stack)
{
	const TreeNode *nodes = rows->p->stacks.nodes.items;
	uint32 bytes = stack_bytes(rows, stack);
	Datum *names;

	check_limit(bytes, MAX_STACK_BYTES, "size in bytes of a stack's names");
	rows->text_bytes += bytes;
	if (rows->measuring)
	{
		row_null(rows);
		return;
	}
	names = new_array(Datum, nodes[stack].depth);
	for (uint32 n = stack; n != ROOT; n = nodes[n].parent)
		names[nodes[n].depth - 1] =
			string_datum(rows, frame_at(rows->p, nodes[n].frame)->name);
	put_text_array(rows, names, nodes[stack].depth);
}
