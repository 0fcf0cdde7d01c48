/*
 * v8/trace_links.c
 *		Ties a trace's ids to the events that bear them.
 */
#include "formats/v8/trace_links.h"

#include "base/decimal.h"

/* If several events share an id, the choice does not depend on their order. */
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
offer_event(const MarkedEvent *marked, IdMap *map, uint64 key, uint32 number)
{
	uint32 *chosen = idmap_slot(map, key);

	if (*chosen == NOT_FOUND || precedes(&marked[number], &marked[*chosen]))
		*chosen = number;
}

/*
 * An id is a string key in trace_ids but a number here, and a number can be
 * spelled in many ways.
 */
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
void
join_links_to_events(Profile *p, const ChromeEvents *events,
					 const uint32 *link_threads)
{
	const MarkedEvent *marked = events->marked.items;
	IdMap by_thread = {0};
	IdMap by_process = {0};
	StringInfoData buffer;

	initStringInfo(&buffer);
	for (uint32 i = 0; i < events->marked.count; i++)
	{
		const MarkedEvent *event = &marked[i];
		StringId id = find_trace_id(p, event->trace_id, &buffer);

		CHECK_FOR_INTERRUPTS();
		if (id == NO_STRING)
			continue;
		offer_event(marked, &by_thread, id_pair(event->site.thread, id), i);
		offer_event(marked, &by_process,
					id_pair(events->threads.items[event->site.thread].pid, id),
					i);
	}
	for (uint32 i = 0; i < p->links.count; i++)
	{
		TraceLink *link = &p->links.items[i];
		uint32 thread = link_threads[i];
		StringId pid = events->threads.items[thread].pid;
		uint32 number = idmap_find(&by_thread, id_pair(thread, link->trace_id));

		CHECK_FOR_INTERRUPTS();
		if (number == NOT_FOUND)
			number = idmap_find(&by_process, id_pair(pid, link->trace_id));
		if (number != NOT_FOUND)
		{
			const MarkedEvent *event = &marked[number];

			link->event = profile_name(p, event->name);
			link->offset = event->site.time;
			/* An event that never ended may have a duration of -1. */
			link->duration = event->duration < 0 ? NO_TIME : event->duration;
			check_time(link->duration);
		}
	}
}
