/*
 * row_set.h
 *		Returns many rows: on demand where PostgreSQL allows it.
 *
 * Rows repeat their names, so a value of a hundred bytes can expand to
 * terabytes of rows.  In a select list, PostgreSQL asks for one row at a time.
 * In FROM, it materializes all rows before it uses the first, so their size is
 * limited there.
 */
#ifndef PROFILE_PG_DATUM_ROW_SET_H
#define PROFILE_PG_DATUM_ROW_SET_H

#include "pg/datum/rows.h"

/* Gives the columns of row n, without row_end(). */
typedef void (*PutRow)(Rows *rows, uint32 n, const void *arg);

/*
 * Rows that can be made in any order, and more than once.  A zeroed RowSet is
 * empty.
 */
typedef struct RowSet
{
	const Profile *p; /* as for rows_begin() */
	uint32 count;
	PutRow put;
	const void *arg; /* not on the stack: it outlives the first call */
} RowSet;

#define NO_ROWS ((RowSet){0})

/* All the rows at once, as the declared set or array. */
extern Datum row_set_whole(FunctionCallInfo fcinfo, RowSet set);

/* The body of a set-returning function.  It keeps its state in fn_extra. */
extern Datum row_set_call(FunctionCallInfo fcinfo,
						  RowSet (*prepare)(FunctionCallInfo fcinfo));

/* Defines such a function.  The body that follows is that of its prepare(). */
#define SQL_SET_FUNCTION(name)                                                 \
	static RowSet prepare_##name(FunctionCallInfo fcinfo);                     \
	SQL_FUNCTION(name)                                                         \
	{                                                                          \
		return row_set_call(fcinfo, prepare_##name);                           \
	}                                                                          \
	static RowSet prepare_##name(FunctionCallInfo fcinfo)

#endif
