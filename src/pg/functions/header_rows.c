/*
 * header_rows.c
 *		The functions that read a value's header alone.
 */
#include "pg/datum/rows.h"

#include "analysis/merge/metrics.h"

/* The columns duration and profiles. */
static void
row_extent(Rows *rows, const Summary *summary)
{
	row_interval(rows, summary->extent.duration,
				 summary->extent.duration > 0 ||
					 summary->detail == DETAIL_TIMELINE);
	row_int8(rows, summary->extent.profiles);
}

SQL_FUNCTION(profile_info)
{
	Stored *stored = arg_stored(fcinfo, 0, NEED_HEADER);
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
	const Value *value = arg_value(fcinfo, 0, NEED_HEADER);

	if (value == NULL)
		PG_RETURN_NULL();
	PG_RETURN_INT64(
		value->summary
			.metrics[choose_metric(&value->summary, arg_text(fcinfo, 1))]
			.total);
}
