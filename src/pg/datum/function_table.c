/*
 * function_table.c
 *		profile_function_sums as an argument and as a result.
 */
#include "pg/datum/function_table.h"

#include "access/detoast.h"

static Str
fetch_slice(const void *datum, size_t offset, size_t size)
{
	struct varlena *slice = PG_DETOAST_DATUM_SLICE(
		PointerGetDatum(datum), (int32) offset, (int32) size);
	size_t fetched = VARSIZE(slice) - VARHDRSZ;

	/* The caller frees the bytes, so they must begin their allocation. */
	return (Str){memmove(slice, VARDATA(slice), fetched), fetched};
}

void
table_add_datum(FunctionTable *table, Datum sums)
{
	table_add_stored(table, (TableSource){toast_raw_datum_size(sums) - VARHDRSZ,
										  fetch_slice, DatumGetPointer(sums)});
}

Datum
table_datum(const FunctionTable *table)
{
	StringInfo out = varlena_begin();

	table_encode(out, table);
	return varlena_end(out);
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
