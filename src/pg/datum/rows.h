/*
 * rows.h
 *		Builds the result of every function that returns rows.
 *
 * The declared result decides what is built: a set, an array or one row, of a
 * composite type.  Give a row's columns in order, then call row_end().
 * A set that can be large goes through row_set.h.
 */
#ifndef PROFILE_PG_DATUM_ROWS_H
#define PROFILE_PG_DATUM_ROWS_H

#include "pg/datum/datum.h"

#include "access/tupdesc.h"

typedef struct Rows Rows;

/*
 * Begins a result.  String ids and stacks in its rows refer to this profile,
 * which may be NULL if the rows have none.
 */
extern Rows *rows_begin(FunctionCallInfo fcinfo, const Profile *p);
extern Datum rows_end(Rows *rows);

/*
 * For row_set.c: the bytes of text in the rows so far.  Rows given while
 * measuring add to that, at a fraction of the cost, and are then dropped.
 */
extern void rows_measure(Rows *rows, bool measuring);
extern uint64 rows_text_bytes(const Rows *rows);

/*
 * Also for row_set.c, where a set is returned one row at a time.  Each row is
 * made in the memory context that is then current, and is finished with
 * row_take() in place of row_end().
 */
extern Rows *rows_begin_singly(FunctionCallInfo fcinfo, const Profile *p);
extern Datum row_take(Rows *rows);

extern void row_null(Rows *rows);
extern void row_bool(Rows *rows, bool value);
extern void row_int4(Rows *rows, int32 value);
extern void row_int8(Rows *rows, int64 value);

/* A value that is null unless it is known. */
extern void row_float8(Rows *rows, double value, bool known);
extern void row_interval(Rows *rows, int64 nanoseconds, bool known);

/* These are null for NO_TIME, NO_STR, NULL and NO_STRING. */
extern void row_nanoseconds(Rows *rows, int64 time);
extern void row_timestamp(Rows *rows, int64 time);
extern void row_text(Rows *rows, Str text);
extern void row_word(Rows *rows, const char *ascii);
extern void row_string(Rows *rows, StringId id);
extern void row_jsonb(Rows *rows, Str json);

/* A text[], and bytes as text in hex. */
extern void row_texts(Rows *rows, const Str *texts, uint32 count);
extern void row_hex(Rows *rows, Str bytes);

/* Five columns: name, file, line, module, in_app. */
extern void row_frame(Rows *rows, const Frame *frame);

/* Starts fetching the text of a frame that a row will soon show. */
extern void row_prefetch_frame(const Rows *rows, const Frame *frame);

/* A stack's names, root first. */
extern void row_stack(Rows *rows, uint32 stack);

extern void row_end(Rows *rows);

/*
 * For a function that forms its own tuples: refuses a type of a later version.
 * Fewer columns are fine, as before ALTER EXTENSION UPDATE has added new ones.
 */
extern void check_result_columns(TupleDesc type, int known);

#endif
