/*
 * sentry/write.c
 *		Writes Sentry's sample format, which is also the type's text form.
 *
 * Whatever the profile holds must read back equal.  The extra keys appear only
 * where the reader would otherwise derive something else, so a Sentry document
 * comes back as one.
 */
#include "formats/writer.h"

#include "utils/builtins.h"

#include "formats/sentry/images.h"
#include "formats/sentry/rules.h"
#include "json/writer.h"
#include "model/timeline.h"

typedef struct SentryWriter
{
	StringInfo out;
	const Profile *p;
	int64 max_bytes;
	StringInfo scratch;
	uint32 *stack_ids; /* by node: one more than its index, or 0 */
	Transactions *transactions;
	SentFrames sent;
	int64 elapsed_at_start;
	bool has_extra_key;
	bool absolute_times;
	bool stated;		 /* weights and extent are written, not derived */
	bool scoped_threads; /* so an id alone may not tell threads apart */
} SentryWriter;

static void
time_member(StringInfo out, Str key, int64 time)
{
	if (time != NO_TIME)
		json_write_integer_member(out, key, time);
}

static void
string_member(StringInfo out, const Profile *p, Str key, StringId id)
{
	json_write_string_member(out, key, string_at(p, id));
}

static bool
has_room(const SentryWriter *w)
{
	return w->out->len <= w->max_bytes;
}

void
write_sentry_frame(StringInfo out, const Profile *p, const Frame *frame,
				   bool columns)
{
	uint16 stand_ins = frame->stand_ins;

	json_begin_object(out);
	if (stand_ins & NAME_IS_ADDRESS)
		string_member(out, p, STR("instruction_addr"), frame->name);
	else if (columns && !(stand_ins & NAME_IS_ABSENT))
		string_member(out, p, STR("function"), frame->name);
	if (stand_ins & FILE_IS_ABS_PATH)
		string_member(out, p, STR("abs_path"), frame->file);
	else if (columns)
		string_member(out, p, STR("filename"), frame->file);
	string_member(out, p, STR("abs_path"), frame->abs_path);
	if (stand_ins & MODULE_IS_PACKAGE)
		string_member(out, p, STR("package"), frame->module);
	else if (columns)
		string_member(out, p, STR("module"), frame->module);
	if (columns && frame->line > 0)
		json_write_integer_member(out, STR("lineno"), frame->line);
	if (frame->column > 0)
		json_write_integer_member(out, STR("colno"), frame->column);
	if (columns && frame->in_app != IN_APP_UNKNOWN)
	{
		json_write_bool_member(out, STR("in_app"), frame->in_app == IN_APP_YES);
	}
	json_write_members(out, string_at(p, frame->attributes));
	json_end_object(out);
}

static void
write_frames(SentryWriter *w)
{
	json_begin_array_member(w->out, STR("frames"));
	for (uint32 i = 0; i < w->p->frames.keys.count && has_room(w); i++)
	{
		if (w->sent.frames)
			write_sentry_frame(w->out, w->sent.p, &w->sent.frames[i], true);
		else
			write_sentry_frame(w->out, w->p, frame_at(w->p, i), true);
	}
	json_end_array(w->out);
}

/* Numbers the stacks in use, and returns how many frames they spell out. */
static uint64
number_stacks(SentryWriter *w)
{
	const Profile *p = w->p;
	bool *in_use = profile_stacks_in_use(p);
	uint32 count = 0;
	uint64 frames = 0;

	w->stack_ids = new_array(uint32, p->stacks.nodes.count);
	for (uint32 i = 0; i < p->links.count; i++)
		in_use[p->links.items[i].stack] = true;
	for (uint32 n = 0; n < p->stacks.nodes.count; n++)
	{
		CHECK_FOR_INTERRUPTS();
		if (in_use[n])
		{
			w->stack_ids[n] = ++count;
			frames += p->stacks.nodes.items[n].depth;
		}
	}
	return frames;
}

static void
write_stacks(SentryWriter *w)
{
	const TreeNode *nodes = w->p->stacks.nodes.items;

	json_begin_array_member(w->out, STR("stacks"));
	for (uint32 stack = 0; stack < w->p->stacks.nodes.count && has_room(w);
		 stack++)
	{
		if (w->stack_ids[stack] == 0)
			continue;
		json_begin_array(w->out);
		for (uint32 n = stack; n != ROOT; n = nodes[n].parent)
			json_write_integer(w->out, nodes[n].frame);
		json_end_array(w->out);
	}
	json_end_array(w->out);
}

/* What the document calls a thread, until the next call. */
static Str
thread_key(SentryWriter *w, uint32 thread)
{
	Str id = string_at(w->p, w->p->threads.items[thread].id);

	if (!w->scoped_threads)
		return id;
	resetStringInfo(w->scratch);
	append_str(w->scratch, id);
	appendStringInfo(w->scratch, "#%u", thread);
	return str_of_buffer(w->scratch);
}

static void
begin_use_of_stack(SentryWriter *w, uint32 stack, uint32 thread)
{
	json_begin_object(w->out);
	json_write_integer_member(w->out, STR("stack_id"), w->stack_ids[stack] - 1);
	if (thread != NO_THREAD)
		json_write_string_member(w->out, STR("thread_id"),
								 thread_key(w, thread));
}

static void
write_weights(SentryWriter *w, uint32 row)
{
	json_begin_array_member(w->out, STR(EXTRA_WEIGHTS));
	for (uint32 m = 0; m < w->p->metrics.count; m++)
	{
		const Metric *metric = &w->p->metrics.items[m];

		json_write_integer(w->out, w->p->detail == DETAIL_STACKS
									   ? metric->stack_weights[row]
									   : metric->sample_weights[row]);
	}
	json_end_array(w->out);
}

static void
write_time(SentryWriter *w, int64 offset)
{
	char digits[MAXINT8LEN + 1];

	if (offset == NO_TIME)
		return;
	if (w->absolute_times)
	{
		json_write_key(w->out, STR("timestamp"));
		json_write_decimal(w->out, w->p->extent.start + offset, 9);
	}
	else
		json_write_string_member(
			w->out, STR("elapsed_since_start_ns"),
			(Str){digits, pg_lltoa(w->elapsed_at_start + offset, digits)});
}

/* Whether a label would be read as one of a sample's own keys. */
static bool
labels_clash(Str labels)
{
	JsonCursor *c = json_open_object(labels);
	bool clash = false;

	while (json_next_key(c))
	{
		clash |= json_key_is(c, "stack_id") || json_key_is(c, "thread_id") ||
				 json_key_is(c, "elapsed_since_start_ns") ||
				 json_key_is(c, "timestamp") || json_key_is(c, "trace_id") ||
				 json_key_is(c, EXTRA_WEIGHTS) || json_key_is(c, EXTRA_LABELS);
		json_skip(c);
	}
	json_close(c);
	return clash;
}

static void
write_sample(SentryWriter *w, uint32 number)
{
	const Sample *sample = &w->p->samples.items[number];
	Str trace_id = string_at(w->p, sample->trace_id);
	Str labels = string_at(w->p, sample->labels);

	begin_use_of_stack(w, sample->stack, sample->thread);
	write_time(w, sample->offset);
	if (!str_equal(trace_id, sentry_trace_id(w->transactions, sample)))
	{
		json_write_key(w->out, STR("trace_id"));
		if (trace_id.data)
			json_write_string(w->out, trace_id);
		else
			json_write_null(w->out);
	}
	if (w->stated)
		write_weights(w, number);
	if (labels.data && labels_clash(labels))
	{
		json_write_key(w->out, STR(EXTRA_LABELS));
		json_write_raw(w->out, labels);
	}
	else
		json_write_members(w->out, labels);
	json_end_object(w->out);
}

static void
write_samples(SentryWriter *w)
{
	const Profile *p = w->p;
	uint32 *order = timeline_interleaved(p);

	w->transactions = sentry_transactions(p);
	json_begin_array_member(w->out, STR("samples"));
	for (uint32 i = 0; i < p->samples.count && has_room(w); i++)
		write_sample(w, order[i]);
	for (uint32 n = 0;
		 p->detail == DETAIL_STACKS && n < p->stacks.nodes.count && has_room(w);
		 n++)
	{
		if (w->stack_ids[n] == 0)
			continue;
		begin_use_of_stack(w, n, NO_THREAD);
		write_weights(w, n);
		json_end_object(w->out);
	}
	json_end_array(w->out);
}

static void
write_threads(SentryWriter *w)
{
	StringInfo out = w->out;

	json_begin_object_member(out, STR("thread_metadata"));
	for (uint32 t = 1; t < w->p->threads.count && has_room(w); t++)
	{
		const Thread *thread = &w->p->threads.items[t];

		CHECK_FOR_INTERRUPTS();
		if (!w->scoped_threads && thread->name == NO_STRING &&
			thread->attributes == NO_STRING)
			continue;
		json_begin_object_member(out, thread_key(w, t));
		string_member(out, w->p, STR("name"), thread->name);
		json_write_members(out, string_at(w->p, thread->attributes));
		if (w->scoped_threads)
		{
			string_member(out, w->p, STR(EXTRA_THREAD_ID), thread->id);
			string_member(out, w->p, STR(EXTRA_THREAD_SCOPE), thread->scope);
		}
		json_end_object(out);
	}
	json_end_object(out);
}

static void
write_links(SentryWriter *w)
{
	json_begin_array_member(w->out, STR("traces"));
	for (uint32 i = 0; i < w->p->links.count && has_room(w); i++)
	{
		const TraceLink *link = &w->p->links.items[i];

		begin_use_of_stack(w, link->stack, link->thread);
		string_member(w->out, w->p, STR("trace_id"), link->trace_id);
		string_member(w->out, w->p, STR("event"), link->event);
		time_member(w->out, STR("offset_ns"), link->offset);
		time_member(w->out, STR("duration_ns"), link->duration);
		json_end_object(w->out);
	}
	json_end_array(w->out);
}

static void
write_extra(SentryWriter *w)
{
	StringInfo out = w->out;
	const Profile *p = w->p;

	json_begin_object_member(out, STR(EXTRA_KEY));
	json_write_string_member(out, STR("format"),
							 str_of(format_name(p->format)));
	if (w->stated)
	{
		json_write_string_member(out, STR("detail"),
								 str_of(detail_names[p->detail]));
		time_member(out, STR("start_ns"), p->extent.start);
		time_member(out, STR("end_ns"), p->extent.end);
		if (w->elapsed_at_start != 0)
			time_member(out, STR(EXTRA_ELAPSED_AT_START), w->elapsed_at_start);
		json_write_integer_member(out, STR("duration_ns"), p->extent.duration);
		json_write_integer_member(out, STR("profiles"), p->extent.profiles);
		json_begin_array_member(out, STR("metrics"));
		for (uint32 m = 0; m < p->metrics.count; m++)
		{
			json_begin_object(out);
			string_member(out, p, STR("name"), p->metrics.items[m].name);
			string_member(out, p, STR("unit"), p->metrics.items[m].unit);
			if (m == p->default_metric)
			{
				json_write_bool_member(out, STR("default"), true);
			}
			json_end_object(out);
		}
		json_end_array(out);
	}
	if (p->links.count > 0)
		write_links(w);
	json_end_object(out);
}

static bool
is_metric(const Profile *p, uint32 metric, Str name, Str unit)
{
	return str_equal(string_at(p, p->metrics.items[metric].name), name) &&
		   str_equal(string_at(p, p->metrics.items[metric].unit), unit);
}

/* Whether the reader would derive these weights and this extent. */
static bool
is_derivable(const Profile *p, int64 derived_start)
{
	const Extent *extent = &p->extent;
	int64 *gaps;

	if (p->detail != DETAIL_TIMELINE || p->links.count > 0 ||
		p->metrics.count != 2 || p->default_metric != 0 ||
		!is_metric(p, 0, SAMPLES, COUNT) || !is_metric(p, 1, WALL, NANOSECONDS))
		return false;
	gaps = timeline_gaps(p, NULL);
	for (uint32 i = 0; i < p->samples.count; i++)
	{
		if (p->samples.items[i].offset == NO_TIME ||
			p->metrics.items[0].sample_weights[i] != 1 ||
			p->metrics.items[1].sample_weights[i] != gaps[i])
			return false;
	}
	return extent->profiles == 1 && extent->start == derived_start &&
		   extent->duration == timeline_end(p, gaps) &&
		   extent->duration <= MAX_TIME &&
		   (extent->start == NO_TIME ||
			extent->end - extent->start == extent->duration);
}

static void
choose_keys(SentryWriter *w)
{
	const Profile *p = w->p;
	Str meta = string_at(p, p->meta);
	int64 first = timeline_first_offset(p);
	int64 start;
	bool understood = sentry_start(meta, &start);

	/*
	 * Other programs count elapsed times from the document's timestamp,
	 * although a filter may have moved the profile's start.  Before 1970 those
	 * times could be out of range, so absolute times are written there.
	 */
	if (p->extent.start != NO_TIME && first != NO_TIME)
	{
		w->absolute_times =
			start == NO_TIME ||
			str_equal(json_member_text(meta, STR("version")), STR("2")) ||
			(start != p->extent.start &&
			 Min(start, p->extent.start + Min(first, 0)) < 0);
		if (!w->absolute_times)
			w->elapsed_at_start = p->extent.start - start;
	}
	if (w->absolute_times)
		w->stated = !is_derivable(p, p->extent.start + first);
	else
		w->stated = !understood || !is_derivable(p, start);
	for (uint32 t = 1; t < p->threads.count; t++)
		w->scoped_threads |= p->threads.items[t].scope != NO_STRING;
	w->has_extra_key = w->stated || p->format != FORMAT_SENTRY;
	if (!w->has_extra_key)
	{
		w->sent = sentry_frames_as_sent(p);
		w->has_extra_key = w->sent.needs_extra_key;
	}
}

bool
write_sentry(StringInfo out, const Profile *p, int64 max_bytes)
{
	SentryWriter w = {out, p, max_bytes, makeStringInfo()};
	JsonCursor *meta = json_open_object(string_at(p, p->meta));
	Str rest = NO_STR;

	/*
	 * Each frame of a stack takes two bytes or more.  The size is checked only
	 * between strings, so no string may be long enough to overflow the buffer.
	 */
	if (number_stacks(&w) * 2 > (uint64) max_bytes ||
		p->strings.key_bytes > (uint64) max_bytes)
		return false;
	choose_keys(&w);

	json_begin_object(out);
	while (json_next_key(meta))
	{
		if (json_key_is(meta, "profile"))
			rest = json_skip(meta);
		else
		{
			json_write_key(out, json_key(meta));
			json_write_raw(out, json_skip(meta));
		}
	}
	json_close(meta);

	json_begin_object_member(out, STR("profile"));
	if (w.sent.frames == NULL)
		write_frames(&w);
	write_stacks(&w);

	/* This order has the reader place them again; see images.h. */
	if (w.sent.frames != NULL)
		write_frames(&w);
	write_samples(&w);
	write_threads(&w);
	json_write_members(out, rest);
	json_end_object(out);
	if (w.has_extra_key)
		write_extra(&w);
	json_end_object(out);
	return has_room(&w);
}
