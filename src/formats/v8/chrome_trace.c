/*
 * v8/chrome_trace.c
 *		Reads the CPU profiles in a Chrome trace.
 *
 * The recordings in the trace go into the one profile.  A chunk's times
 * continue from the chunk before, so the events are sorted before they are
 * read.
 */
#include "formats/reader.h"
#include "formats/v8/chrome_events.h"
#include "formats/v8/overlap.h"
#include "formats/v8/recording.h"
#include "formats/v8/stack_frames.h"
#include "formats/v8/trace_links.h"
#include "model/timeline.h"

typedef struct TraceRecording
{
	V8Recording content;
	V8Source source;
	const ProfileEvent *opening; /* NULL until it is found */
} TraceRecording;

typedef struct ChromeTrace
{
	Profile *p;
	ChromeEvents events;
	VECTOR(TraceRecording) recordings;

	/* By the tid's StringId, the first process that has it sampled. */
	StringId *tid_owners;
	bool *tid_collides;

	V8Span span;
	VECTOR(uint32) link_threads; /* by link, its thread in events.threads */

	/* What is passed over. */
	const ProfileEvent *first_leftover;
	int64 leftover_samples;
	int64 overlapping_samples;
	int64 doubled_chunks;
} ChromeTrace;

static const ChromeThread *
thread_at(const ChromeTrace *t, EventSite site)
{
	return &t->events.threads.items[site.thread];
}

static char *
place_of(const ChromeTrace *t, const ProfileEvent *event, const char *suffix)
{
	return psprintf("%s[%u]%s", t->events.root, event->site.index, suffix);
}

/* Equal for the events of one recording, or of several that reuse an id. */
static int
compare_owners(const ChromeTrace *t, const ProfileEvent *a,
			   const ProfileEvent *b)
{
	DECIDE_BY(compare_strings(t->p, thread_at(t, a->site)->pid,
							  thread_at(t, b->site)->pid));
	DECIDE_BY(
		COMPARE(a->kind == EVENT_CPU_PROFILE, b->kind == EVENT_CPU_PROFILE));
	return compare_strings(t->p, a->id, b->id);
}

static int
compare_events(uint32 a, uint32 b, const void *arg)
{
	const ChromeTrace *t = arg;
	const ProfileEvent *x = &t->events.profile_events.items[a];
	const ProfileEvent *y = &t->events.profile_events.items[b];

	DECIDE_BY(compare_owners(t, x, y));
	DECIDE_BY(COMPARE(x->site.time, y->site.time));
	DECIDE_BY(COMPARE(x->kind, y->kind));
	return COMPARE(a, b);
}

static void
note_sampled(ChromeTrace *t, EventSite site)
{
	const ChromeThread *thread = thread_at(t, site);
	StringId *owner = &t->tid_owners[thread->tid];

	if (*owner == NO_STRING)
		*owner = thread->pid;
	t->tid_collides[thread->tid] |= *owner != thread->pid;
}

/*
 * A tid that occurs in two processes gets the pid as its scope.  Call this
 * after note_sampled() has seen all threads.
 */
static uint32
sampled_thread(const ChromeTrace *t, EventSite site)
{
	const ChromeThread *sampled = thread_at(t, site);
	uint32 thread = profile_thread(t->p, sampled->tid,
								   t->tid_collides[sampled->tid] ? sampled->pid
																 : NO_STRING);

	t->p->threads.items[thread].name = sampled->name;
	return thread;
}

static V8Source
read_source(JsonCursor *c)
{
	Str source = json_read_string(c);

	if (str_equal(source, STR("Internal")))
		return SOURCE_INTERNAL;
	return str_equal(source, STR("Inspector")) ? SOURCE_INSPECTOR
											   : SOURCE_OTHER;
}

static void
read_event_data(ChromeTrace *t, TraceRecording *recording,
				const ProfileEvent *event)
{
	V8Recording *r = &recording->content;
	uint32 earlier_deltas = r->elapsed.count;
	Str deltas = NO_STR;
	char *place;
	JsonCursor *c;

	if (event->data.data == NULL)
		return;
	place = place_of(t, event, ".args.data");
	c = json_open(event->data, format_name(t->p->format), place);
	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_accept_null(c))
			continue;
		if (json_key_is(c, "cpuProfile"))
			v8_read_object(r, c);
		else if (json_key_is(c, "timeDeltas"))
			deltas = json_skip(c);
		else if (json_key_is(c, "source") && json_peek(c) == TOKEN_STRING)
			recording->source = read_source(c);
		else if (!v8_read_member(r, c))
			json_skip(c);
	}
	json_close(c);

	/* Some tools repeat these inside cpuProfile.  DevTools reads the outer. */
	if (deltas.data != NULL)
	{
		c = json_open_part(deltas, format_name(t->p->format),
						   psprintf("%s.timeDeltas", place));
		t->doubled_chunks += v8_replace_deltas(r, c, earlier_deltas);
		json_close(c);
	}
	v8_require_times(r, place);
	pfree(place);
}

static void
keep_recording(ChromeTrace *t, TraceRecording *recording)
{
	const ProfileEvent *opening = recording->opening;
	V8Recording *r = &recording->content;
	char *place = place_of(t, opening, "");

	/*
	 * A Profile event's time is the start on the trace's clock, and its
	 * startTime is on V8's.  A CpuProfile event comes at the end.
	 */
	if (opening->site.time != NO_TIME && opening->kind == EVENT_PROFILE)
		v8_move_start(r, opening->site.time);
	else if (r->start == NO_TIME)
		r->start = opening->site.time;
	v8_settle_times(r, place);
	note_sampled(t, opening->site);
	VECTOR_PUSH(t->recordings) = *recording;
	pfree(place);
}

/*
 * Reads the recording that begins at order[0]; returns its count of events.
 *
 * A trace can begin with the last chunks of the trace before it, or lose its
 * first events when its buffer wraps.  Such chunks have no Profile event, or
 * come before the next one with their id, and lack the top of their tree.
 */
static uint32
read_recording(ChromeTrace *t, const uint32 *order, uint32 left)
{
	const ProfileEvent *events = t->events.profile_events.items;
	const ProfileEvent *first = &events[order[0]];
	TraceRecording recording = {v8_recording(t->p), SOURCE_OTHER};
	const V8Recording *r = &recording.content;
	uint32 count;

	for (count = 0; count < left; count++)
	{
		const ProfileEvent *event = &events[order[count]];

		CHECK_FOR_INTERRUPTS();
		if (compare_owners(t, first, event) != 0)
			break;
		if (event->kind != EVENT_PROFILE_CHUNK)
		{
			if (recording.opening || (count > 0 && !v8_has_root(&r->nodes)))
				break;
			recording.opening = event;
		}
		read_event_data(t, &recording, event);
	}
	if (recording.opening)
		keep_recording(t, &recording);
	else if (r->samples.count > 0)
	{
		t->leftover_samples += r->samples.count;
		if (t->first_leftover == NULL)
			t->first_leftover = first;
	}
	return count;
}

/*
 * A recording without samples gets a thread number of its own, so that it
 * overlaps no other.
 */
static V8Stretch
stretch_of(const ChromeTrace *t, uint32 number)
{
	const TraceRecording *recording = &t->recordings.items[number];
	const V8Recording *r = &recording->content;
	V8Stretch stretch = {t->events.threads.count + number, recording->source,
						 PG_INT64_MAX, PG_INT64_MIN};

	for (uint32 i = 0; r->times && i < r->samples.count; i++)
	{
		stretch.thread = recording->opening->site.thread;
		stretch.first = Min(stretch.first, r->times[i]);
		stretch.last = Max(stretch.last, r->times[i]);
	}
	return stretch;
}

static void
add_recordings(ChromeTrace *t)
{
	uint32 count = t->recordings.count;
	V8Stretch *stretches = new_array(V8Stretch, count);
	bool *kept;

	for (uint32 i = 0; i < count; i++)
		stretches[i] = stretch_of(t, i);
	kept = v8_choose_stretches(stretches, count);
	for (uint32 i = 0; i < count; i++)
	{
		V8Recording *r = &t->recordings.items[i].content;
		const ProfileEvent *opening = t->recordings.items[i].opening;

		CHECK_FOR_INTERRUPTS();
		if (!kept[i])
		{
			t->overlapping_samples += r->samples.count;
			continue;
		}
		v8_add_recording(r, sampled_thread(t, opening->site), &t->span,
						 place_of(t, opening, ""));
		while (t->link_threads.count < t->p->links.count)
			VECTOR_PUSH(t->link_threads) = opening->site.thread;
	}
}

/*
 * Hermes weighs each sample 1.  Other weights have no unit, and are a metric.
 */
static void
add_stack_samples(ChromeTrace *t)
{
	const StackSample *samples = t->events.stack_samples.items;
	uint32 count = t->events.stack_samples.count;
	V8Nodes nodes = {.profile = t->p};
	uint32 *leaves = new_array(uint32, count);
	uint32 weight_metric = NOT_FOUND;

	read_stack_frames(&nodes, t->events.stack_frames);
	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		note_sampled(t, samples[i].site);
		leaves[i] = stack_frame_number(&nodes, samples[i].frame_id);
		if (samples[i].weight != 1)
			weight_metric = profile_metric(t->p, STR("weight"), COUNT);
	}
	v8_make_stacks(&nodes, "$.stackFrames");
	for (uint32 i = 0; i < count; i++)
	{
		const V8Node *leaf = &nodes.list.items[leaves[i]];
		uint32 number = profile_add_sample(
			t->p, (Sample){.offset = samples[i].site.time,
						   .stack = leaf->stack,
						   .thread = sampled_thread(t, samples[i].site)});

		if (weight_metric != NOT_FOUND)
			profile_weigh_sample(t->p, number, weight_metric,
								 samples[i].weight);
		t->span.stackless += !leaf->defined;
	}
	t->span.start = timeline_first_offset(t->p);
	if (t->span.start == NO_TIME)
		t->span.start = 0;
	t->span.open_ended = true;
}

static void
fail_without_profile(const ChromeTrace *t)
{
	if (t->first_leftover)
		input_error(ERRCODE_INVALID_TEXT_REPRESENTATION,
					format_name(t->p->format),
					place_of(t, t->first_leftover, ""),
					"the chunk has no Profile event with its pid and id, so "
					"the start of the trace is lost");
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("invalid chrome_trace input at %s: no event is a CPU "
				   "profile",
				   t->events.root),
			errhint("Record the trace with the category "
					"\"disabled-by-default-v8.cpu_profiler\"."));
}

Profile *
read_chrome_trace(Str text, Notice *notice)
{
	Profile *p = profile_create(FORMAT_CHROME_TRACE, DETAIL_TIMELINE);
	ChromeTrace t = {p, find_chrome_events(text, p), .span = EMPTY_V8_SPAN};
	uint32 count = t.events.profile_events.count;
	uint32 *order = sorted_ids(count, compare_events, &t);
	uint32 other_samples = t.events.stack_samples.count;

	t.tid_owners = new_array(StringId, p->strings.keys.count + 1);
	t.tid_collides = new_array(bool, p->strings.keys.count + 1);
	for (uint32 done = 0; done < count;)
		done += read_recording(&t, order + done, count - done);
	add_recordings(&t);
	join_links_to_events(p, &t.events, t.link_threads.items);
	if (p->samples.count == 0 && other_samples > 0 &&
		t.events.stack_frames.data)
	{
		add_stack_samples(&t);
		other_samples = 0;
	}
	else if (t.recordings.count == 0 ||
			 (p->samples.count == 0 && t.first_leftover))
		fail_without_profile(&t);

	notice_add(notice, t.leftover_samples, "passed over", "sample",
			   "in chunks without a Profile event");
	notice_add(notice, t.overlapping_samples, "passed over", "sample",
			   "of a second profiler on the same thread");
	notice_add(notice, other_samples, "passed over", "sample",
			   "outside the CPU profiles");
	notice_add(notice, t.doubled_chunks,
			   "passed over the second \"timeDeltas\" of", "chunk", "");
	v8_finish_profile(p, t.span, notice);
	return p;
}
