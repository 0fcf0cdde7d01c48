/*
 * list_rows.c
 *		The functions that list what a profile holds.
 */
#include "pg/functions/graph_args.h"
#include "pg/datum/row_set.h"

#include "analysis/merge/metrics.h"
#include "analysis/graph/traces.h"
#include "formats/writer.h"
#include "model/timeline.h"

/* Rows that each give a stack or a thread, and its weight. */
typedef struct Weighed
{
	uint32 item;
	int64 weight;
} Weighed;

typedef struct WeighedList
{
	const Profile *p;
	VECTOR(Weighed) list;
} WeighedList;

static void
put_stack(Rows *rows, uint32 n, const void *arg)
{
	const WeighedList *stacks = arg;

	row_stack(rows, stacks->list.items[n].item);
	row_int8(rows, stacks->list.items[n].weight);
}

/* Stacks are shown by name, so those with the same names make one row. */
SQL_SET_FUNCTION(profile_stacks)
{
	CallTree *t = arg_calltree(fcinfo, arg_text(fcinfo, 1), GROUP_BY_NAME);
	WeighedList *stacks = palloc0(sizeof(WeighedList));
	uint32 *order;
	uint32 *stack_of;

	if (t == NULL)
		return NO_ROWS;
	calltree_grow(t);
	order = calltree_alphabetical(t);
	stack_of = new_array(uint32, t->tree.nodes.count);
	for (uint32 stack = 0; stack < t->profile->stacks.nodes.count; stack++)
	{
		if (t->node_of[stack] != ROOT)
			stack_of[t->node_of[stack]] = stack;
	}
	for (uint32 i = 0; i < t->tree.nodes.count; i++)
	{
		Weights self = t->self[order[i]];

		CHECK_FOR_INTERRUPTS();
		if (!weights_are_zero(self))
			VECTOR_PUSH(stacks->list) =
				(Weighed){stack_of[order[i]], self.side[SIDE_A]};
	}
	return (RowSet){t->profile, stacks->list.count, put_stack, stacks};
}

static void
put_frame(Rows *rows, uint32 n, const void *arg)
{
	const Profile *p = arg;
	StringInfo attributes = makeStringInfo();

	write_sentry_frame(attributes, p, frame_at(p, n), false);
	row_frame(rows, frame_at(p, n));
	row_jsonb(rows, str_of_buffer(attributes));
}

SQL_SET_FUNCTION(profile_frames)
{
	Profile *p = arg_profile(fcinfo, 0);

	return (RowSet){p, p->frames.keys.count, put_frame, p};
}

static void
row_thread(Rows *rows, const Profile *p, uint32 thread)
{
	row_string(rows, p->threads.items[thread].id);
	row_string(rows, p->threads.items[thread].name);
}

typedef struct SampleList
{
	const Profile *p;
	const uint32 *order;
	const int64 *weights;
} SampleList;

static void
put_sample(Rows *rows, uint32 n, const void *arg)
{
	const SampleList *samples = arg;
	const Profile *p = samples->p;
	const Sample *sample = &p->samples.items[samples->order[n]];
	bool dated = sample->offset != NO_TIME && p->extent.start != NO_TIME;

	row_thread(rows, p, sample->thread);
	row_nanoseconds(rows, sample->offset);
	row_timestamp(rows, dated ? p->extent.start + sample->offset : NO_TIME);
	row_stack(rows, sample->stack);
	row_int8(rows, samples->weights[samples->order[n]]);
	row_string(rows, sample->trace_id);
	row_jsonb(rows, string_at(p, sample->labels));
}

SQL_SET_FUNCTION(profile_samples)
{
	Stored *stored = arg_stored(fcinfo, 0, NEED_ALL);
	SampleList *samples = palloc(sizeof(SampleList));
	uint32 metric;
	Profile *p;

	if (stored == NULL)
		return NO_ROWS;
	metric = choose_metric(&stored->summary, arg_text(fcinfo, 1));
	p = stored_decode(stored);
	*samples = (SampleList){p, timeline_interleaved(p),
							p->metrics.items[metric].sample_weights};
	return (RowSet){p, p->samples.count, put_sample, samples};
}

static void
put_thread(Rows *rows, uint32 n, const void *arg)
{
	const WeighedList *threads = arg;

	row_thread(rows, threads->p, threads->list.items[n].item);
	row_int8(rows, threads->list.items[n].weight);
}

SQL_SET_FUNCTION(profile_threads)
{
	const Profile *p = arg_samples(fcinfo, 0);
	const int64 *counts = sample_counts(p);
	WeighedList *threads = palloc0(sizeof(WeighedList));

	threads->p = p;
	for (uint32 i = 0; i < p->samples.count;)
	{
		uint32 thread = p->samples.items[i].thread;
		int64 samples = 0;

		CHECK_FOR_INTERRUPTS();
		while (i < p->samples.count && p->samples.items[i].thread == thread)
			samples += counts[i++];
		if (thread != NO_THREAD)
			VECTOR_PUSH(threads->list) = (Weighed){thread, samples};
	}
	return (RowSet){p, threads->list.count, put_thread, threads};
}

typedef struct TraceList
{
	const Profile *p;
	Traces traces;
} TraceList;

static void
put_trace(Rows *rows, uint32 n, const void *arg)
{
	const TraceList *found = arg;
	const Trace *trace = &found->traces.list.items[found->traces.order[n]];

	row_string(rows, trace->link.trace_id);
	row_string(rows, found->p->threads.items[trace->link.thread].id);
	row_stack(rows, trace->link.stack);
	row_int8(rows, trace->samples);
	row_string(rows, trace->link.event);
	row_nanoseconds(rows, trace->link.offset);
	row_nanoseconds(rows, trace->link.duration);
}

SQL_SET_FUNCTION(profile_traces)
{
	Profile *p = arg_profile(fcinfo, 0);
	TraceList *found = palloc(sizeof(TraceList));

	*found = (TraceList){p, find_traces(p)};
	return (RowSet){p, found->traces.list.count, put_trace, found};
}

static Str
arg_meta(FunctionCallInfo fcinfo)
{
	const Value *value = arg_unsettled(fcinfo, 0, NEED_ALL);
	const Profile *p;

	if (value->form == VALUE_PLAIN || value_is_merge(value))
		return value_meta(value);
	p = arg_samples(fcinfo, 0);
	return string_at(p, p->meta);
}

SQL_FUNCTION(profile_meta)
{
	return jsonb_datum(arg_meta(fcinfo));
}

/* The rest of the metadata need not fit the database's encoding. */
SQL_FUNCTION(profile_store_own_release)
{
	Str release =
		json_text(json_string_member(arg_meta(fcinfo), STR("release")));

	if (release.data == NULL)
		PG_RETURN_NULL();
	return text_datum(release);
}
