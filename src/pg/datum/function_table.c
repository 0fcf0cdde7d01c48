/*
 * function_table.c
 *		profile_function_sums as an argument and as a result.
 */
#include "pg/datum/function_table.h"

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
