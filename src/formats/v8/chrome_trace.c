/*
 * v8/chrome_trace.c
 *		Reads the CPU profiles in a Chrome trace, and ties their trace ids to
 *		the events that bear them.
 *
 * Every recording in the trace goes into the one profile.  A chunk's times
 * continue from the chunk before, so the events are sorted before they are
 * read.
 */
#include "base/decimal.h"
#include "formats/reader.h"
#include "formats/v8/chrome_events.h"
#include "formats/v8/recording.h"

typedef struct Trace
{
	Profile *p;
	ChromeEvents events;
	bool *tid_collides; /* by the tid's StringId */
	V8Span span;
	VECTOR(uint32) link_threads; /* by link, its thread in events.threads */
} Trace;

static const ChromeThread *
thread_at(const Trace *t, EventSite site)
{
	return &t->events.threads.items[site.thread];
}

static char *
place_of(const Trace *t, const ProfileEvent *event, const char *suffix)
{
	return psprintf("%s[%u]%s", t->events.root, event->site.index, suffix);
}

/* Equal for the events of one recording, or of several that reuse an id. */
static int
compare_owners(const Trace *t, const ProfileEvent *a, const ProfileEvent *b)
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
	const Trace *t = arg;
	const ProfileEvent *x = &t->events.profile_events.items[a];
	const ProfileEvent *y = &t->events.profile_events.items[b];

	DECIDE_BY(compare_owners(t, x, y));
	DECIDE_BY(COMPARE(x->site.time, y->site.time));
	DECIDE_BY(COMPARE(x->kind, y->kind));
	return COMPARE(a, b);
}

/* Finds the tids that are sampled in more than one process. */
static bool *
find_colliding_tids(const Trace *t)
{
	uint32 strings = t->p->strings.keys.count + 1;
	StringId *pids = new_array(StringId, strings);
	bool *collides = new_array(bool, strings);

	for (uint32 i = 0; i < t->events.profile_events.count; i++)
	{
		const ProfileEvent *event = &t->events.profile_events.items[i];
		const ChromeThread *thread = thread_at(t, event->site);

		if (event->kind == EVENT_PROFILE_CHUNK)
			continue;
		if (pids[thread->tid] != NO_STRING && pids[thread->tid] != thread->pid)
			collides[thread->tid] = true;
		pids[thread->tid] = thread->pid;
	}
	pfree(pids);
	return collides;
}

static void
read_event_data(const Trace *t, V8Recording *r, const ProfileEvent *event)
{
	char *place;
	JsonCursor *c;

	if (event->data.data == NULL)
		return;
	place = place_of(t, event, ".args.data");
	c = json_open(event->data, format_name(t->p->format), place);
	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "cpuProfile") && json_peek(c) != TOKEN_NULL)
			v8_read_object(r, c);
		else if (!v8_read_member(r, c))
			json_skip(c);
	}
	json_close(c);
	v8_require_times(r, place);
	pfree(place);
}

static void
add_recording(Trace *t, V8Recording *r, const ProfileEvent *opening)
{
	const ChromeThread *sampled = thread_at(t, opening->site);
	uint32 thread = profile_thread(t->p, sampled->tid,
								   t->tid_collides[sampled->tid] ? sampled->pid
																 : NO_STRING);

	t->p->threads.items[thread].name = sampled->name;
	if (r->start == NO_TIME)
		r->start = opening->site.time;
	v8_add_recording(r, thread, &t->span, place_of(t, opening, ""));
	while (t->link_threads.count < t->p->links.count)
		VECTOR_PUSH(t->link_threads) = opening->site.thread;
}

/* Reads the recording that begins at order[0]; returns its count of events. */
static uint32
read_recording(Trace *t, const uint32 *order, uint32 left)
{
	const ProfileEvent *events = t->events.profile_events.items;
	const ProfileEvent *first = &events[order[0]];
	const ProfileEvent *opening = NULL;
	V8Recording r = v8_recording(t->p);
	uint32 count;

	for (count = 0; count < left; count++)
	{
		const ProfileEvent *event = &events[order[count]];
		bool opens = event->kind != EVENT_PROFILE_CHUNK;

		CHECK_FOR_INTERRUPTS();
		if (compare_owners(t, first, event) != 0 || (opens && opening))
			break;
		if (opens)
			opening = event;
		read_event_data(t, &r, event);
	}
	if (opening)
		add_recording(t, &r, opening);
	else if (r.samples.count > 0)
		input_error(ERRCODE_INVALID_TEXT_REPRESENTATION,
					format_name(t->p->format), place_of(t, first, ""),
					"the chunk has no Profile event with its pid and id, so "
					"the start of the trace is lost");
	return count;
}

/* Where events share an id, a choice that ignores their order. */
static bool
precedes(const MarkedEvent *a, const MarkedEvent *b)
{
	if (a->site.time != b->site.time)
		return a->site.time < b->site.time;
	if (a->duration != b->duration)
		return a->duration > b->duration;
	return str_compare(a->name, b->name) < 0;
}

static void
offer_event(const Trace *t, IdMap *map, uint64 key, uint32 number)
{
	const MarkedEvent *marked = t->events.marked.items;
	uint32 *chosen = idmap_slot(map, key);

	if (*chosen == NOT_FOUND || precedes(&marked[number], &marked[*chosen]))
		*chosen = number;
}

/* An id is a key in trace_ids but a number here, so it has many spellings. */
static StringId
find_trace_id(const Profile *p, Str written, StringInfo buffer)
{
	StringId id = profile_find_string(p, written);

	resetStringInfo(buffer);
	if (id == NO_STRING && decimal_append_canonical(buffer, written))
		id = profile_find_string(p, str_of_buffer(buffer));
	return id;
}

/* Ids repeat across processes.  Within one, the link's own thread wins. */
static void
join_links_to_events(Trace *t)
{
	IdMap by_thread = {0};
	IdMap by_process = {0};
	StringInfoData buffer;

	initStringInfo(&buffer);
	for (uint32 i = 0; i < t->events.marked.count; i++)
	{
		const MarkedEvent *event = &t->events.marked.items[i];
		StringId id = find_trace_id(t->p, event->trace_id, &buffer);

		CHECK_FOR_INTERRUPTS();
		if (id == NO_STRING)
			continue;
		offer_event(t, &by_thread, id_pair(event->site.thread, id), i);
		offer_event(t, &by_process, id_pair(thread_at(t, event->site)->pid, id),
					i);
	}
	for (uint32 i = 0; i < t->link_threads.count; i++)
	{
		TraceLink *link = &t->p->links.items[i];
		uint32 thread = t->link_threads.items[i];
		StringId pid = t->events.threads.items[thread].pid;
		uint32 number = idmap_find(&by_thread, id_pair(thread, link->trace_id));

		CHECK_FOR_INTERRUPTS();
		if (number == NOT_FOUND)
			number = idmap_find(&by_process, id_pair(pid, link->trace_id));
		if (number != NOT_FOUND)
		{
			const MarkedEvent *event = &t->events.marked.items[number];

			link->event = profile_name(t->p, event->name);
			link->offset = event->site.time;
			/* An event that never ended may have a duration of -1. */
			link->duration = event->duration < 0 ? NO_TIME : event->duration;
			check_time(link->duration);
		}
	}
}

Profile *
read_chrome_trace(Str text)
{
	Profile *p = profile_create(FORMAT_CHROME_TRACE, DETAIL_TIMELINE);
	Trace t = {p, find_chrome_events(text, p), .span = EMPTY_V8_SPAN};
	uint32 count = t.events.profile_events.count;
	uint32 *order = sorted_ids(count, compare_events, &t);

	t.tid_collides = find_colliding_tids(&t);
	for (uint32 done = 0; done < count;)
		done += read_recording(&t, order + done, count - done);
	if (t.span.start == NO_TIME)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid chrome_trace input at %s: no event is a CPU "
					   "profile",
					   t.events.root),
				errhint("Record the trace with the category "
						"\"disabled-by-default-v8.cpu_profiler\"."));
	join_links_to_events(&t);
	v8_finish_profile(p, t.span);
	return p;
}
