/*
 * traces.c
 *		The stacks that belong to each trace id.
 */
#include "analysis/graph/traces.h"

#include "model/timeline.h"

typedef struct TraceFinder
{
	const Profile *p;
	uint32 *name_paths; /* by stack: a number for its list of names */
	Dict keys;
	Traces traces;
} TraceFinder;

static uint32 *
number_name_paths(const Profile *p)
{
	uint32 *paths = new_array(uint32, p->stacks.nodes.count);
	Tree names;

	tree_init(&names);
	for (uint32 n = 1; n < p->stacks.nodes.count; n++)
	{
		const TreeNode *node = &p->stacks.nodes.items[n];

		CHECK_FOR_INTERRUPTS();
		paths[n] = tree_child(&names, paths[node->parent],
							  frame_at(p, node->frame)->name);
	}
	return paths;
}

static void
add_trace(TraceFinder *f, TraceLink link, int64 samples)
{
	uint32 key[] = {link.trace_id, link.thread, f->name_paths[link.stack]};
	uint32 number = dict_add(&f->keys, key, sizeof(key));

	CHECK_FOR_INTERRUPTS();
	if (number == f->traces.list.count)
		VECTOR_PUSH(f->traces.list) = (Trace){link};
	f->traces.list.items[number].samples += samples;
}

static int
compare_traces(uint32 first, uint32 second, const void *arg)
{
	const TraceFinder *f = arg;
	const TraceLink *a = &f->traces.list.items[first].link;
	const TraceLink *b = &f->traces.list.items[second].link;

	DECIDE_BY(compare_strings(f->p, a->trace_id, b->trace_id));
	DECIDE_BY(COMPARE(a->thread, b->thread));
	return COMPARE(f->name_paths[a->stack], f->name_paths[b->stack]);
}

Traces
find_traces(const Profile *p)
{
	TraceFinder f = {p, number_name_paths(p)};
	const int64 *counts = sample_counts(p);

	for (uint32 i = 0; i < p->links.count; i++)
		add_trace(&f, p->links.items[i], 0);
	for (uint32 i = 0; i < p->samples.count; i++)
	{
		const Sample *sample = &p->samples.items[i];

		if (sample->trace_id != NO_STRING)
			add_trace(&f,
					  (TraceLink){sample->trace_id, sample->thread,
								  sample->stack, NO_STRING, NO_TIME, NO_TIME},
					  counts[i]);
	}
	f.traces.order = sorted_ids(f.traces.list.count, compare_traces, &f);
	return f.traces;
}
