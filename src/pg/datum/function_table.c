/*
 * function_table.c
 *		profile_function_sums as an argument and as a result.
 */
#include "pg/datum/function_table.h"

#include "utils/expandeddatum.h"

typedef struct LazyTable
{
	/* The datum begins its allocation; see lazy_datum(). */
	char pointer[MAXALIGN(EXPANDED_POINTER_SIZE)];
	ExpandedObjectHeader header;
	FunctionTable *table;
	MemoryContext of_table;
	struct varlena *flat; /* or NULL */
} LazyTable;

void
table_add_datum(FunctionTable *table, Datum sums)
{
	table_add_stored(table, datum_source(sums));
}

Datum
table_datum(const FunctionTable *table)
{
	StringInfo out = varlena_begin();

	table_encode(out, table);
	return varlena_end(out);
}

static LazyTable *
lazy_table_of(ExpandedObjectHeader *header)
{
	return (LazyTable *) ((char *) header - offsetof(LazyTable, header));
}

static Size
get_flat_size(ExpandedObjectHeader *header)
{
	LazyTable *lazy = lazy_table_of(header);

	if (lazy->flat == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(header->eoh_context);

		lazy->flat =
			(struct varlena *) DatumGetPointer(table_datum(lazy->table));
		MemoryContextSwitchTo(caller);
	}
	return VARSIZE(lazy->flat);
}

static void
flatten_into(ExpandedObjectHeader *header, void *result, Size size)
{
	memcpy(result, lazy_table_of(header)->flat, size);
}

Datum
lazy_table_datum(FunctionTable *table, MemoryContext context)
{
	static const ExpandedObjectMethods methods = {get_flat_size, flatten_into};
	LazyTable *lazy = palloc(sizeof(LazyTable));

	*lazy = (LazyTable){.table = table, .of_table = context};
	EOH_init_header(&lazy->header, &methods, CurrentMemoryContext);
	memcpy(lazy->pointer, lazy->header.eoh_ro_ptr, EXPANDED_POINTER_SIZE);
	return PointerGetDatum(lazy->pointer);
}

FunctionTable *
datum_table(Datum sums, MemoryContext *context)
{
	FunctionTable *table;

	if (VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(sums)))
	{
		const LazyTable *lazy = lazy_table_of(DatumGetEOHP(sums));

		*context = lazy->of_table;
		return lazy->table;
	}
	*context = CurrentMemoryContext;
	table = table_create();
	table_add_datum(table, sums);
	return table;
}

const Dict *
name_set(const Str *names, int count)
{
	Dict *set = new_array(Dict, 1);

	for (int i = 0; i < count; i++)
		dict_add(set, names[i].data, names[i].len);
	return set;
}

const Dict *
arg_name_set(FunctionCallInfo fcinfo, int arg)
{
	const Str *names;
	int count;

	if (PG_ARGISNULL(arg))
		return NULL;
	names = texts_in(PG_GETARG_ARRAYTYPE_P(arg), &count);
	return name_set(names, count);
}
