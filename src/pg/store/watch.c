/*
 * watch.c
 *		Runs the watch on one metric of a service.  sql/store/watch.sql has the
 *		queries that it reads, and stores its result.
 */
#include "pg/datum/function_table.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/builtins.h"

#include "analysis/watch/watch.h"
#include "base/scratch.h"
#include "pg/datum/rows.h"
#include "svg/text.h"

static Datum
column(uint64 row, int number, bool *is_null)
{
	bool ignored;

	return SPI_getbinval(SPI_tuptable->vals[row], SPI_tuptable->tupdesc, number,
						 is_null ? is_null : &ignored);
}

static Str
text_column(uint64 row, int number)
{
	bool is_null;
	Datum value = column(row, number, &is_null);

	return is_null ? NO_STR : to_utf8(varlena_bytes(PG_DETOAST_DATUM(value)));
}

static int64
int8_column(uint64 row, int number)
{
	return DatumGetInt64(column(row, number, NULL));
}

static double
float8_column(uint64 row, int number)
{
	return DatumGetFloat8(column(row, number, NULL));
}

/* Anyone can pass a query, so its columns must be checked. */
static void
check_columns(const Oid *types, int count)
{
	bool fits = SPI_tuptable != NULL && SPI_tuptable->tupdesc->natts == count;

	for (int i = 0; fits && i < count; i++)
		fits = SPI_gettypeid(SPI_tuptable->tupdesc, i + 1) == types[i];
	if (!fits)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("a query of the watch has the wrong columns"));
}

/* Its columns are is_day, hour, release and the sums, in order of time. */
static void
read_sums(History *h, const char *query, Oid sums_type)
{
	Oid types[] = {BOOLOID, INT8OID, TEXTOID, sums_type};
	Str names[] = {h->metric, STR("samples")};
	const Dict *metrics = name_set(names, lengthof(names));
	MemoryContext lasting = CurrentMemoryContext;
	Portal cursor =
		SPI_cursor_open_with_args(NULL, query, 0, NULL, NULL, NULL, true, 0);

	for (SPI_cursor_fetch(cursor, true, 1); SPI_processed > 0;
		 SPI_cursor_fetch(cursor, true, 1))
	{
		MemoryContext scratch;
		FunctionTable *table;
		bool is_null;
		Datum sums;

		check_columns(types, lengthof(types));
		MemoryContextSwitchTo(lasting);
		begin_scratch("profile watch sums");
		table = table_create();
		table->only_metrics = metrics;
		sums = column(0, 4, &is_null);
		if (!is_null)
			table_add_datum(table, sums);
		scratch = MemoryContextSwitchTo(lasting);
		history_add(h,
					DatumGetBool(column(0, 1, NULL)) ? &h->daily : &h->hourly,
					int8_column(0, 2), text_column(0, 3), table);
		MemoryContextDelete(scratch);
		SPI_freetuptable(SPI_tuptable);
	}
	SPI_cursor_close(cursor);
	MemoryContextSwitchTo(lasting);
}

/* Its columns are id, name, file, is_whole, and the next fields of Finding. */
static void
read_findings(Watch *watch, const char *query)
{
	Oid types[] = {INT8OID, TEXTOID, TEXTOID,	BOOLOID,   BOOLOID,
				   BOOLOID, INT8OID, FLOAT8OID, FLOAT8OID, INT8OID,
				   INT8OID, INT8OID, INT8OID,	FLOAT8OID};
	MemoryContext lasting = CurrentMemoryContext;
	Profile *p = watch->history->p;

	SPI_execute(query, true, 0);
	MemoryContextSwitchTo(lasting);
	check_columns(types, lengthof(types));
	for (uint64 i = 0; i < SPI_processed; i++)
	{
		Frame frame = {.name = profile_name(p, text_column(i, 2)),
					   .file = profile_name(p, text_column(i, 3))};

		VECTOR_PUSH(watch->findings) = (Finding){
			.id = int8_column(i, 1),
			.frame = DatumGetBool(column(i, 4, NULL))
						 ? THE_WHOLE
						 : history_add_frame(watch->history, p, &frame),
			.is_self = DatumGetBool(column(i, 5, NULL)),
			.is_climb = DatumGetBool(column(i, 6, NULL)),
			.since = int8_column(i, 7),
			.until = NO_HOUR,
			.before = float8_column(i, 8),
			.after = float8_column(i, 9),
			.before_hours = {int8_column(i, 10), int8_column(i, 11)},
			.after_hours = {int8_column(i, 12), int8_column(i, 13)},
			.peak = float8_column(i, 14)};
	}
}

typedef struct MergeQuery
{
	const char *text; /* its parameters are is_day and the two hours */
	Oid type;
	SPIPlanPtr plan; /* NULL until it is needed */
} MergeQuery;

static const Value *
read_merge(const Calendar *calendar, Hours hours, void *arg)
{
	MergeQuery *query = arg;
	Oid types[] = {BOOLOID, INT8OID, INT8OID};
	Datum values[] = {BoolGetDatum(calendar->hours > 1),
					  Int64GetDatum(hours.first), Int64GetDatum(hours.end)};
	MemoryContext caller = CurrentMemoryContext;
	bool is_null = true;
	Datum merge = 0;

	if (query->plan == NULL)
		query->plan = SPI_prepare_cursor(query->text, lengthof(types), types,
										 CURSOR_OPT_GENERIC_PLAN);
	SPI_execute_plan(query->plan, values, NULL, true, 1);
	MemoryContextSwitchTo(caller);
	check_columns(&query->type, 1);
	if (SPI_processed > 0)
		merge = column(0, 1, &is_null);
	if (!is_null)
		merge = PointerGetDatum(PG_DETOAST_DATUM_COPY(merge));
	SPI_freetuptable(SPI_tuptable);
	return is_null ? NULL : datum_value(merge, NEED_STACKS);
}

/* As the explorer and the pictures write it, such as "1.23 MB". */
static void
put_amount(Rows *rows, const History *h, double weight)
{
	SvgUnit unit = svg_unit(h->metric, string_at(h->p, h->unit));

	row_text(rows, str_of(svg_amount(
					   &unit, (int64) fmin(fmax(round(weight), 0), 9e18))));
}

/* As seconds since 1970. */
static void
put_hour(Rows *rows, int64 hour)
{
	row_float8(rows, (double) hour * 3600, hour != NO_HOUR);
}

static void
put_function(Rows *rows, const History *h, uint32 frame)
{
	StringId name = NO_STRING;
	StringId file = NO_STRING;

	if (frame != THE_WHOLE)
	{
		frame = h->shown[h->function_of[frame]];
		name = h->keys.items[frame].name;
		file = frame_at(h->p, frame)->file;
		if (file == NO_STRING)
			file = h->keys.items[frame].file;
	}
	row_string(rows, name);
	row_string(rows, file);
	row_bool(rows, frame == THE_WHOLE);
}

static void
put_finding(Rows *rows, const History *h, const Finding *finding)
{
	row_int8(rows, finding->id);
	put_function(rows, h, finding->frame);
	row_bool(rows, finding->is_self);
	row_bool(rows, finding->is_climb);
	row_string(rows, h->unit);
	row_float8(rows, finding->before, true);
	row_float8(rows, finding->after, true);
	row_float8(rows, finding->peak, true);
	put_amount(rows, h, finding->before);
	put_amount(rows, h, finding->after);
	row_string(rows, finding->release);
	put_hour(rows, finding->since);
	put_hour(rows, finding->until);
	put_hour(rows, finding->found);
	put_hour(rows, finding->before_hours.first);
	put_hour(rows, finding->before_hours.end);
	put_hour(rows, finding->after_hours.first);
	put_hour(rows, finding->after_hours.end);
	row_end(rows);
}

/*
 * (metric, is_level, first hour, three queries, and two nulls that have the
 * types of function sums and of profiles)
 */
SQL_FUNCTION(profile_store_look)
{
	MemoryContext caller = CurrentMemoryContext;
	MergeQuery merges;
	Watch watch;
	Rows *rows;

	for (int arg = 0; arg < 6; arg++)
	{
		if (PG_ARGISNULL(arg))
			return rows_end(rows_begin(fcinfo, NULL));
	}
	merges = (MergeQuery){text_to_cstring(PG_GETARG_TEXT_PP(5)),
						  get_fn_expr_argtype(fcinfo->flinfo, 7)};
	watch = (Watch){history_begin(arg_text(fcinfo, 0), PG_GETARG_BOOL(1)),
					.read_merge = read_merge, .arg = &merges};

	SPI_connect();
	MemoryContextSwitchTo(caller);
	read_sums(watch.history, text_to_cstring(PG_GETARG_TEXT_PP(3)),
			  get_fn_expr_argtype(fcinfo->flinfo, 6));
	read_findings(&watch, text_to_cstring(PG_GETARG_TEXT_PP(4)));
	history_end(watch.history);
	watch_from(&watch, PG_GETARG_INT64(2));
	SPI_finish();

	rows = rows_begin(fcinfo, watch.history->p);
	for (uint32 i = 0; i < watch.findings.count; i++)
		put_finding(rows, watch.history, &watch.findings.items[i]);
	return rows_end(rows);
}
