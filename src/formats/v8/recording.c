/*
 * v8/recording.c
 *		One run of V8's CPU profiler on one thread.
 */
#include "formats/v8/recording.h"

#include "formats/fields.h"
#include "model/timeline.h"

V8Recording
v8_recording(Profile *p)
{
	return (V8Recording){
		.nodes = {.profile = p}, .start = NO_TIME, .end = NO_TIME};
}

/* Reads a time in microseconds, counted from a base in nanoseconds. */
static int64
read_time(JsonCursor *c, int64 base)
{
	int64 time;

	if (pg_add_s64_overflow(base, json_read_scaled(c, MICROSECOND_SCALE),
							&time) ||
		!time_in_range(time))
		input_error(ERRCODE_DATETIME_FIELD_OVERFLOW, json_format(c),
					json_path(c), "the time is out of range");
	return time;
}

/* A delta may be negative; the samples are sorted by time later. */
static void
push_time(Times *times, JsonCursor *c, bool is_delta)
{
	int64 time =
		read_time(c, is_delta && times->count > 0 ? VECTOR_LAST(*times) : 0);

	check_limit(times->count + 1, MAX_ITEMS, "number of samples");
	VECTOR_PUSH(*times) = time;
}

static void
read_times(Times *times, JsonCursor *c, bool are_deltas)
{
	json_enter_array(c);
	while (json_next_element(c))
		push_time(times, c, are_deltas);
}

bool
v8_replace_deltas(V8Recording *r, JsonCursor *c, uint32 kept)
{
	bool had_more = r->elapsed.count > kept;

	json_enter_array(c);
	if (!json_next_element(c))
		return false;
	r->elapsed.count = kept;
	do
		push_time(&r->elapsed, c, true);
	while (json_next_element(c));
	return had_more;
}

static void
read_samples(V8Recording *r, JsonCursor *c)
{
	r->has_samples = true;
	json_enter_array(c);
	while (json_next_element(c))
	{
		check_limit(r->samples.count + 1, MAX_ITEMS, "number of samples");
		VECTOR_PUSH(r->samples) =
			v8_node_number(&r->nodes, json_read_integer(c));
	}
}

static void
read_trace_ids(V8Recording *r, JsonCursor *c)
{
	json_enter_object(c);
	while (json_next_key(c))
	{
		V8TraceId entry = {.id = profile_name(r->nodes.profile, json_key(c))};

		if (entry.id == NO_STRING)
			json_fail(c, "the trace id is empty");
		entry.node = v8_node_number(&r->nodes, json_read_integer(c));
		dict_add(&r->trace_ids, &entry, sizeof(entry));
	}
}

bool
v8_read_member(V8Recording *r, JsonCursor *c)
{
	if (json_peek(c) == TOKEN_NULL)
		return false;
	if (json_key_is(c, "nodes"))
	{
		r->has_nodes = true;
		json_enter_array(c);
		while (json_next_element(c))
			v8_read_node(&r->nodes, c);
	}
	else if (json_key_is(c, "head"))
	{
		r->has_nodes = r->has_head = true;
		v8_read_node(&r->nodes, c);
	}
	else if (json_key_is(c, "samples"))
		read_samples(r, c);
	else if (json_key_is(c, "timeDeltas"))
		read_times(&r->elapsed, c, true);
	else if (json_key_is(c, "timestamps"))
		read_times(&r->timestamps, c, false);
	else if (json_key_is(c, "trace_ids"))
		read_trace_ids(r, c);
	else if (json_key_is(c, "startTime"))
		r->start = read_time(c, 0);
	else if (json_key_is(c, "endTime"))
		r->end = read_time(c, 0);
	else
		return false;
	return true;
}

void
v8_read_object(V8Recording *r, JsonCursor *c)
{
	json_enter_object(c);
	while (json_next_key(c))
	{
		if (!v8_read_member(r, c))
			json_skip(c);
	}
}

static bool
uses_timestamps(const V8Recording *r)
{
	return r->elapsed.count == 0 && r->timestamps.count > 0;
}

void
v8_move_start(V8Recording *r, int64 start)
{
	if (uses_timestamps(r) && r->start != NO_TIME)
		return;
	if (r->start == NO_TIME || r->end == NO_TIME || r->end < r->start ||
		r->end - r->start > MAX_TIME - start)
		r->end = NO_TIME;
	else
		r->end = start + (r->end - r->start);
	r->start = start;
}

void
v8_require_times(const V8Recording *r, const char *place)
{
	bool stamps = uses_timestamps(r);
	uint32 count = stamps ? r->timestamps.count : r->elapsed.count;

	/* One timestamp more tells when the last sample ended. */
	if (count != r->samples.count && !(stamps && count == r->samples.count + 1))
		input_error(ERRCODE_INVALID_TEXT_REPRESENTATION,
					format_name(r->nodes.profile->format), place,
					"\"samples\" has %u entries, but \"%s\" has %u",
					r->samples.count, stamps ? "timestamps" : "timeDeltas",
					count);
}

void
v8_settle_times(V8Recording *r, const char *place)
{
	if (r->elapsed.count > 0 || r->timestamps.count > 0)
		v8_require_times(r, place);

	/* The old form has these in seconds, often cut to whole ones. */
	if (r->has_head)
		r->start = r->end = NO_TIME;
	if (uses_timestamps(r))
	{
		if (r->start == NO_TIME)
			r->start = r->timestamps.items[0];
		if (r->timestamps.count > r->samples.count)
			r->end = VECTOR_LAST(r->timestamps);
		r->times = r->timestamps.items;
		return;
	}
	if (r->start == NO_TIME)
	{
		r->start = 0;
		r->end = NO_TIME;
	}
	for (uint32 i = 0; i < r->elapsed.count; i++)
		r->elapsed.items[i] += r->start;
	r->times = r->elapsed.count > 0 ? r->elapsed.items : NULL;
}

void
v8_add_recording(V8Recording *r, uint32 thread, V8Span *span, const char *place)
{
	Profile *p = r->nodes.profile;
	const V8Node *nodes = r->nodes.list.items;

	v8_make_stacks(&r->nodes, place);

	for (uint32 i = 0; i < r->samples.count; i++)
	{
		Sample sample = {.offset = r->times ? r->times[i] : NO_TIME,
						 .stack = nodes[r->samples.items[i]].stack,
						 .thread = thread};

		profile_add_sample(p, sample);
		span->open_ended |= sample.offset > r->end;
		span->stackless += !nodes[r->samples.items[i]].defined;
	}
	for (uint32 i = 0; i < r->trace_ids.keys.count; i++)
	{
		const V8TraceId *entry =
			(const V8TraceId *) r->trace_ids.keys.items[i].data;

		CHECK_FOR_INTERRUPTS();
		profile_add_link(p, (TraceLink){.trace_id = entry->id,
										.thread = thread,
										.stack = nodes[entry->node].stack,
										.offset = NO_TIME,
										.duration = NO_TIME});
	}
	if (span->start == NO_TIME || r->start < span->start)
		span->start = r->start;
	span->end = Max(span->end, r->end);

	VECTOR_FREE(r->nodes.list);
	VECTOR_FREE(r->samples);
	VECTOR_FREE(r->elapsed);
	VECTOR_FREE(r->timestamps);
}

void
v8_finish_profile(Profile *p, V8Span span, Notice *notice)
{
	int64 duration = span.end == NO_TIME ? 0 : span.end - span.start;
	int64 last_tick_end;

	timeline_shift(p, span.start);
	last_tick_end = timeline_weigh_ticks(p);
	profile_set_extent(
		p, NO_TIME, span.open_ended ? Max(duration, last_tick_end) : duration);
	notice_add(notice, span.stackless, "gave an empty stack to", "sample",
			   "whose node is not defined");
}

void
v8_take_meta(JsonObject *meta, JsonCursor *c)
{
	if (is_reserved_key(c))
		json_fail(c, "this key belongs to the sentry format");
	json_object_take(meta, c);
}
