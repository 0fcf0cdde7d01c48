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

/*
 * For a final function: an expanded datum that points to the aggregate's table,
 * which lies in the given context.  It is valid until the aggregate's next
 * group or rescan, and is encoded only if it is copied.
 */
extern Datum lazy_table_datum(FunctionTable *table, MemoryContext context);

/*
 * The table of a datum, and its memory context.  It may be an aggregate's own,
 * so the caller may add strings to it, but must change nothing else.
 */
extern FunctionTable *datum_table(Datum sums, MemoryContext *context);

/* A list for only_functions or only_metrics. */
extern const Dict *name_set(const Str *names, int count);

/* Likewise from a text[] argument, or NULL for a null. */
extern const Dict *arg_name_set(FunctionCallInfo fcinfo, int arg);

#endif
