/*
 * symbolize.c
 *		The functions that make, apply, describe and ask for debug files.
 */
#include "pg/datum/debug_files.h"

#include "catalog/pg_type.h"

#include "analysis/merge/metrics.h"
#include "analysis/transform/symbolize.h"
#include "formats/source_map/read.h"
#include "pg/datum/input_limit.h"
#include "pg/datum/lazy.h"
#include "pg/datum/rows.h"
#include "pg/datum/site.h"
#include "storage/debug_kinds.h"

/* A null for the files leaves the profile as it is, as after an outer join. */
static Datum
symbolize(FunctionCallInfo fcinfo, const Datum *files, uint32 count)
{
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	if (count == 0 && !datum_is_parcel(PG_GETARG_DATUM(0)))
		return PG_GETARG_DATUM(0);
	if (count == 0)
		return lazy_datum(arg_value(fcinfo, 0, NEED_ALL));
	return lazy_datum(symbolize_value(
		site_pool(fcinfo, true), arg_value(fcinfo, 0, NEED_ALL), files, count));
}

/* (p, file) */
SQL_FUNCTION(profile_symbolize)
{
	return symbolize(fcinfo, &fcinfo->args[1].value, PG_ARGISNULL(1) ? 0 : 1);
}

/* (p, files) */
SQL_FUNCTION(profile_symbolize_with_array)
{
	Datum *files = NULL;
	uint32 count = 0;

	if (!PG_ARGISNULL(1))
	{
		ArrayType *array = PG_GETARG_ARRAYTYPE_P(1);
		bool *nulls;
		int elements;

		deconstruct_array(array, ARR_ELEMTYPE(array), -1, false, TYPALIGN_INT,
						  &files, &nulls, &elements);
		for (int i = 0; i < elements; i++)
		{
			if (!nulls[i])
				files[count++] = files[i];
		}
	}
	return symbolize(fcinfo, files, count);
}

static Datum
store_source_map(void *fcinfo, Str data)
{
	BundleFacts facts = {arg_text(fcinfo, 1), arg_text(fcinfo, 2),
						 arg_text(fcinfo, 3)};
	StringInfo out = varlena_begin();

	source_map_put(out, read_source_map(data, facts));
	return varlena_end(out);
}

/* (map [, file, release, debug_id]) */
SQL_FUNCTION(profile_source_map)
{
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	return under_input_limit(store_source_map, fcinfo, arg_bytes(fcinfo, 0));
}

/* (p [, metric]) */
SQL_FUNCTION(profile_unnamed)
{
	const Value *value = arg_value(fcinfo, 0, NEED_ALL);
	MissingFiles files = {0};
	Rows *rows;

	if (value != NULL)
		files =
			missing_files(value_decode(value),
						  choose_metric(&value->summary, arg_text(fcinfo, 1)));
	rows = rows_begin(fcinfo, NULL);
	for (uint32 i = 0; i < files.count; i++)
	{
		const MissingFile *file = &files.items[i];

		row_word(rows, debug_kind_name(file->kind));
		row_text(rows, file->id);
		row_text(rows, file->path);
		row_int8(rows, file->frames);
		row_int8(rows, file->self);
		row_int8(rows, file->total);
		row_end(rows);
	}
	return rows_end(rows);
}

SQL_FUNCTION(profile_debug_file_info)
{
	static const char *const details[DEBUG_DETAIL_COUNT] = {
		[DEBUG_EXPORTS] = "exports",
		[DEBUG_SYMBOLS] = "symbols",
		[DEBUG_LINES] = "lines"};
	const DebugFile *file = debug_file_open(datum_source(PG_GETARG_DATUM(0)));
	const DebugHeader *header = &file->header;
	Rows *rows = rows_begin(fcinfo, NULL);

	row_word(rows, debug_kind_name(header->kind));
	row_text(rows, header->name.len > 0 ? header->name : NO_STR);
	row_texts(rows, header->ids, header->id_count);
	row_word(rows, details[header->detail]);
	row_int4(rows, header->detail);
	row_int8(rows, (int64) header->names);
	row_int8(rows, (int64) header->locations);
	row_hex(rows, file->digest);
	row_end(rows);
	return rows_end(rows);
}
