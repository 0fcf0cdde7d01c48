/*
 * function_table.h
 *		profile_function_sums as an argument and as a result.
 */
#ifndef PROFILE_PG_DATUM_FUNCTION_TABLE_H
#define PROFILE_PG_DATUM_FUNCTION_TABLE_H

#include "pg/datum/datum.h"
#include "storage/function_table.h"

/* Fetches from TOAST only the blocks that the table wants. */
extern void table_add_datum(FunctionTable *table, Datum sums);

extern Datum table_datum(const FunctionTable *table);

/* A list for only_functions or only_metrics. */
extern const Dict *name_set(const Str *names, int count);

/* Likewise from a text[] argument, or NULL for a null. */
extern const Dict *arg_name_set(FunctionCallInfo fcinfo, int arg);

#endif
