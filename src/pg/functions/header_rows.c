/*
 * header_rows.c
 *		The functions that read a value's header alone.
 */
#include "pg/datum/rows.h"

#include "analysis/merge/metrics.h"
#include "pg/datum/lazy.h"
#include "storage/forest.h"
#include "storage/thin_sum.h"

/* The columns duration and profiles. */
static void
row_extent(Rows *rows, const Summary *summary)
{
	row_interval(rows, summary->extent.duration,
				 summary->extent.duration > 0 ||
					 summary->detail == DETAIL_TIMELINE);
	row_int8(rows, summary->extent.profiles);
}

/*
 * The header of the first argument, with the counts of stacks and frames that
 * it has when it is flattened.  For a thin sum, that would intern its symbols.
 */
static const Stored *
arg_counted(FunctionCallInfo fcinfo)
{
	const Value *value = lazy_value(PG_GETARG_DATUM(0));
	PartList parts = {0};
	Stored *header;

	if (value && value->form == VALUE_THIN && thin_is_sum(value->stored))
		parts = value_parts(value);
	if (parts.count == 0)
		return arg_stored(fcinfo, 0, NEED_HEADER);
	header = part_open(parts.items);
	header->frames = thin_sum_frames(header, parts.items->symbols->inner);
	held_symbols_count_pass(parts.items->symbols);
	return header;
}

SQL_FUNCTION(profile_info)
{
	const Stored *stored = arg_counted(fcinfo);
	bool has_timeline = stored->summary.detail == DETAIL_TIMELINE;
	Rows *rows = rows_begin(fcinfo, NULL);

	row_word(rows, format_name(stored->summary.format));
	row_timestamp(rows, stored->summary.extent.start);
	row_extent(rows, &stored->summary);
	row_int4(rows, (int32) stored->stacks);
	row_int4(rows, (int32) stored->frames);
	row_int4(rows, (int32) stored->threads);
	row_bool(rows, has_timeline);
	row_end(rows);
	return rows_end(rows);
}

/* Unlike profile_info(), this need not add up a large merge to count stacks. */
SQL_FUNCTION(profile_store_extent)
{
	const Value *value = arg_unsettled(fcinfo, 0, NEED_HEADER);
	Rows *rows = rows_begin(fcinfo, NULL);

	row_extent(rows, &value->summary);
	row_end(rows);
	return rows_end(rows);
}

SQL_FUNCTION(profile_metrics)
{
	const Value *value = arg_value(fcinfo, 0, NEED_HEADER);
	Rows *rows = rows_begin(fcinfo, NULL);

	for (uint32 m = 0; m < value->summary.metric_count; m++)
	{
		row_text(rows, value->summary.metrics[m].name);
		row_text(rows, value->summary.metrics[m].unit);
		row_int8(rows, value->summary.metrics[m].total);
		row_bool(rows, m == value->summary.default_metric);
		row_end(rows);
	}
	return rows_end(rows);
}

SQL_FUNCTION(profile_total)
{
	const Value *value = arg_unsettled(fcinfo, 0, NEED_HEADER);

	if (value == NULL)
		PG_RETURN_NULL();
	PG_RETURN_INT64(forest_total(
		value, choose_metric(&value->summary, arg_text(fcinfo, 1))));
}
