/*
 * copy.c
 *		Copies a profile in memory, so that a lazy value need not be encoded.
 */
#include "storage/copy.h"

#include "storage/sections.h"

typedef struct Copier
{
	Profile *to;
	const Profile *from;
	StackMap *map;
	const uint32 *stacks;
	uint32 *threads;
} Copier;

/*
 * The copying functions take an array of the ids to copy.  NULL means all ids,
 * in order.
 */
static inline uint32
nth(const uint32 *ids, uint32 position)
{
	return ids ? ids[position] : position;
}

static void
copy_threads(Copier *c, const uint32 *ids, uint32 count)
{
	c->threads = new_array(uint32, c->from->threads.count);
	for (uint32 i = NO_THREAD + 1; i < count; i++)
	{
		const Thread *from = &c->from->threads.items[nth(ids, i)];
		Thread thread = {map_string(c->map, from->id),
						 map_string(c->map, from->scope),
						 map_string(c->map, from->name),
						 map_string(c->map, from->attributes)};
		uint32 number = profile_thread(c->to, thread.id, thread.scope);

		CHECK_FOR_INTERRUPTS();
		c->to->threads.items[number] = thread;
		c->threads[nth(ids, i)] = number;
	}
}

static void
copy_samples(Copier *c, const uint32 *ids)
{
	const Profile *from = c->from;
	const int64 *weights[MAX_METRICS];
	uint32 metrics = c->to->metrics.count;

	for (uint32 m = 0; m < metrics; m++)
	{
		Str name = string_at(c->to, c->to->metrics.items[m].name);

		weights[m] =
			from->metrics.items[profile_find_metric(from, name)].sample_weights;
	}
	profile_reserve_samples(c->to, from->samples.count);
	for (uint32 i = 0; i < from->samples.count; i++)
	{
		Sample sample = from->samples.items[nth(ids, i)];
		uint32 number;

		sample.stack = c->stacks[sample.stack];
		if (sample.stack == DROPPED)
			continue;
		sample.thread = c->threads[sample.thread];
		sample.trace_id = map_string(c->map, sample.trace_id);
		sample.labels = map_string(c->map, sample.labels);
		number = profile_add_sample(c->to, sample);
		for (uint32 m = 0; m < metrics; m++)
			profile_weigh_sample(c->to, number, m, weights[m][nth(ids, i)]);
	}
}

static void
copy_links(Copier *c, const uint32 *ids)
{
	for (uint32 i = 0; i < c->from->links.count; i++)
	{
		TraceLink link = c->from->links.items[nth(ids, i)];

		CHECK_FOR_INTERRUPTS();
		link.stack = c->stacks[link.stack];
		link.thread = c->threads[link.thread];
		link.trace_id = map_string(c->map, link.trace_id);
		link.event = map_string(c->map, link.event);
		if (link.stack != DROPPED)
			profile_add_link(c->to, link);
	}
}

void
copy_rest(Profile *to, const Profile *from, const uint32 *stacks)
{
	Copier c = {to, from, stack_map_copying(from, to), stacks};

	to->meta = map_string(c.map, from->meta);
	copy_threads(&c, NULL, from->threads.count);
	copy_samples(&c, NULL);
	copy_links(&c, NULL);
}

/* The parts are added in canonical order, so each one's new id is its rank. */
Profile *
canonical_copy(const Profile *p)
{
	CanonicalOrder *order = canonical_order(p);
	Summary summary = summarize_profile(p);
	Profile *copy = profile_from_summary(&summary);
	Copier c = {copy, p, stack_map_copying(p, copy), order->nodes.ranks};

	copy->meta = map_string(c.map, p->meta);
	for (uint32 i = 0; i < order->frames.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		map_frame(c.map, order->frames.ids[i]);
	}
	for (uint32 i = ROOT + 1; i < order->nodes.count; i++)
	{
		const TreeNode *node = &p->stacks.nodes.items[order->nodes.ids[i]];

		profile_call(copy, order->nodes.ranks[node->parent],
					 order->frames.ranks[node->frame]);
	}
	copy_threads(&c, order->threads.ids, order->threads.count);
	copy_samples(&c, order->samples);
	copy_links(&c, order->links);
	for (uint32 m = 0; p->detail == DETAIL_STACKS && m < order->metrics.count;
		 m++)
	{
		const int64 *weights =
			p->metrics.items[order->metrics.ids[m]].stack_weights;

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < order->stacks.count; i++)
			profile_weigh_stack(copy, order->nodes.ranks[order->stacks.ids[i]],
								m, weights[order->stacks.ids[i]]);
	}
	return copy;
}
