/*
 * v8/cpuprofile.c
 *		Reads V8's .cpuprofile, as Node, Deno and Chrome's DevTools write it.
 *
 * The file is one recording, or that under "profile", as the inspector protocol
 * returns it.
 */
#include "formats/reader.h"
#include "formats/v8/recording.h"
#include "model/timeline.h"

/* The file does not say which thread it is of. */
#define THREAD_ID STR("0")

/* A profiler that was told not to record samples still counts hits by node. */
static void
weigh_hits(Profile *p, V8Recording *r)
{
	uint32 metric = profile_metric(p, SAMPLES, COUNT);

	p->detail = DETAIL_STACKS;
	v8_make_stacks(&r->nodes, "$");
	for (uint32 i = 0; i < r->nodes.list.count; i++)
	{
		const V8Node *node = &r->nodes.list.items[i];

		CHECK_FOR_INTERRUPTS();
		profile_weigh_stack(p, node->stack, metric, node->hits);
	}
	if (!r->has_head && r->start != NO_TIME && r->end != NO_TIME)
		profile_set_extent(p, NO_TIME, r->end - r->start);
}

/*
 * An empty "samples" array still takes precedence over hit counts, but the user
 * is told.
 */
static void
notice_hits(const V8Recording *r, Notice *notice)
{
	int64 nodes = 0;

	for (uint32 i = 0; i < r->nodes.list.count; i++)
		nodes += r->nodes.list.items[i].hits != 0;
	notice_add(notice, nodes, "passed over the \"hitCount\" of", "node",
			   "beside an empty \"samples\"");
}

Profile *
read_cpuprofile(Str text, Notice *notice)
{
	Profile *p = profile_create(FORMAT_CPUPROFILE, DETAIL_TIMELINE);
	JsonCursor *c = json_open(text, format_name(p->format), "$");
	V8Recording r = v8_recording(p);
	V8Span span = EMPTY_V8_SPAN;
	JsonObject meta = {0};

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "profile"))
			v8_read_object(&r, c);
		else if (!v8_read_member(&r, c))
			v8_take_meta(&meta, c);
	}
	if (!r.has_nodes)
		json_fail(c, "the document has neither \"nodes\" nor \"head\"");
	json_close(c);
	p->meta = profile_object(p, &meta);

	if (r.has_samples || r.elapsed.count > 0)
	{
		uint32 thread =
			profile_thread(p, profile_name(p, THREAD_ID), NO_STRING);

		if (r.samples.count == 0)
			notice_hits(&r, notice);
		v8_settle_times(&r, "$");
		v8_add_recording(&r, thread, &span, "$");
		v8_finish_profile(p, span, notice);
	}
	else
		weigh_hits(p, &r);
	return p;
}
