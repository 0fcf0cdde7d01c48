/*
 * list_rows.c
 *		The functions that list what a profile holds.
 */
#include "pg/graph_args.h"
#include "pg/rows.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "analysis/metrics.h"
#include "analysis/traces.h"
#include "formats/writer.h"
#include "model/timeline.h"

/* Stacks are shown by name, so those with the same names make one row. */
SQL_FUNCTION(profile_stacks)
{
	CallTree *t = arg_calltree(fcinfo, arg_text(fcinfo, 1), GROUP_BY_NAME);
	uint32 *order;
	uint32 *stack_of;
	Rows *rows;

	if (t == NULL)
		return no_rows(fcinfo);
	order = calltree_alphabetical(t);
	stack_of = new_array(uint32, t->tree.nodes.count);
	for (uint32 stack = 0; stack < t->profile->stacks.nodes.count; stack++)
	{
		if (t->node_of[stack] != ROOT)
			stack_of[t->node_of[stack]] = stack;
	}

	rows = rows_begin(fcinfo, t->profile);
	for (uint32 i = 0; i < t->tree.nodes.count; i++)
	{
		if (weights_are_zero(t->self[order[i]]))
			continue;
		row_stack(rows, stack_of[order[i]]);
		row_int8(rows, t->self[order[i]].side[SIDE_A]);
		row_end(rows);
	}
	return rows_end(rows);
}

SQL_FUNCTION(profile_frames)
{
	Profile *p = arg_profile(fcinfo, 0);
	StringInfo attributes = makeStringInfo();
	Rows *rows = rows_begin(fcinfo, p);

	for (uint32 i = 0; i < p->frames.keys.count; i++)
	{
		resetStringInfo(attributes);
		write_sentry_frame(attributes, p, frame_at(p, i), false);
		row_frame(rows, frame_at(p, i));
		row_jsonb(rows, str_of_buffer(attributes));
		row_end(rows);
	}
	return rows_end(rows);
}

static void
put_thread(Rows *rows, const Profile *p, uint32 thread)
{
	row_string(rows, p->threads.items[thread].id);
	row_string(rows, p->threads.items[thread].name);
}

SQL_FUNCTION(profile_samples)
{
	Stored *stored = arg_stored(fcinfo, 0, NEED_ALL);
	uint32 metric;
	uint32 *order;
	Profile *p;
	Rows *rows;

	if (stored == NULL)
		return no_rows(fcinfo);
	metric = choose_metric(&stored->summary, arg_text(fcinfo, 1));
	p = stored_decode(stored);
	order = timeline_interleaved(p);
	rows = rows_begin(fcinfo, p);
	for (uint32 i = 0; i < p->samples.count; i++)
	{
		const Sample *sample = &p->samples.items[order[i]];
		bool dated = sample->offset != NO_TIME && p->extent.start != NO_TIME;

		put_thread(rows, p, sample->thread);
		row_nanoseconds(rows, sample->offset);
		row_timestamp(rows, dated ? p->extent.start + sample->offset : NO_TIME);
		row_stack(rows, sample->stack);
		row_int8(rows, p->metrics.items[metric].sample_weights[order[i]]);
		row_string(rows, sample->trace_id);
		row_jsonb(rows, string_at(p, sample->labels));
		row_end(rows);
	}
	return rows_end(rows);
}

SQL_FUNCTION(profile_threads)
{
	Profile *p = arg_profile(fcinfo, 0);
	const int64 *counts = sample_counts(p);
	Rows *rows = rows_begin(fcinfo, p);

	for (uint32 i = 0; i < p->samples.count;)
	{
		uint32 thread = p->samples.items[i].thread;
		int64 samples = 0;

		while (i < p->samples.count && p->samples.items[i].thread == thread)
			samples += counts[i++];
		if (thread == NO_THREAD)
			continue;
		put_thread(rows, p, thread);
		row_int8(rows, samples);
		row_end(rows);
	}
	return rows_end(rows);
}

SQL_FUNCTION(profile_traces)
{
	Profile *p = arg_profile(fcinfo, 0);
	Traces traces = find_traces(p);
	Rows *rows = rows_begin(fcinfo, p);

	for (uint32 i = 0; i < traces.list.count; i++)
	{
		const Trace *trace = &traces.list.items[traces.order[i]];

		row_string(rows, trace->link.trace_id);
		row_string(rows, p->threads.items[trace->link.thread].id);
		row_stack(rows, trace->link.stack);
		row_int8(rows, trace->samples);
		row_string(rows, trace->link.event);
		row_nanoseconds(rows, trace->link.offset);
		row_nanoseconds(rows, trace->link.duration);
		row_end(rows);
	}
	return rows_end(rows);
}

SQL_FUNCTION(profile_trace_ids)
{
	Profile *p = arg_profile(fcinfo, 0);
	Traces traces = find_traces(p);
	Datum *ids = new_array(Datum, traces.list.count);
	StringId previous = NO_STRING;
	int count = 0;

	for (uint32 i = 0; i < traces.list.count; i++)
	{
		StringId id = traces.list.items[traces.order[i]].link.trace_id;

		CHECK_FOR_INTERRUPTS();
		if (id != previous)
			ids[count++] = text_datum(string_at(p, id));
		previous = id;
	}
	PG_RETURN_ARRAYTYPE_P(
		construct_array(ids, count, TEXTOID, -1, false, TYPALIGN_INT));
}

SQL_FUNCTION(profile_meta)
{
	return jsonb_datum(stored_meta(arg_stored(fcinfo, 0, NEED_ALL)));
}
