/*
 * statements.h
 *		Runs statements on a store, with plans that last for the session.
 */
#ifndef PROFILE_PG_STORE_STATEMENTS_H
#define PROFILE_PG_STORE_STATEMENTS_H

#include "pg/datum/datum.h"

#include "executor/spi.h"

#define MAX_PARAMETERS 12

/* Stands for the type profile among a statement's types. */
#define PROFILEOID PG_UINT32_MAX

/*
 * Its address identifies it, so it must be static.  The text has %s for a
 * schema, and must name nothing that the search path would have to find.
 */
typedef struct StoreStatement
{
	const char *text;
	Oid types[MAX_PARAMETERS];
} StoreStatement;

/* The schema of the extension, to which the calling function belongs. */
extern char *extension_schema(FunctionCallInfo caller);
extern Oid profile_type(FunctionCallInfo caller);

/*
 * Runs it between the caller's SPI_connect() and SPI_finish(), and returns what
 * SPI_execute_plan() does.
 */
extern int statement_execute(FunctionCallInfo caller,
							 const StoreStatement *statement,
							 const char *schema, const NullableDatum *values);

/* Runs one that returns no rows, and says how many it has written. */
extern int64 statement_write(FunctionCallInfo caller,
							 const StoreStatement *statement,
							 const char *schema, const NullableDatum *values);

static inline NullableDatum
not_null(Datum value)
{
	return (NullableDatum){value, false};
}

#define SQL_NULL ((NullableDatum){0, true})

#endif
