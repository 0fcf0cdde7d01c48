/*
 * order.c
 *		Finds what a profile uses, and its canonical order.
 *
 * The order depends on content alone, never on the order of building.  That
 * makes equal profiles encode equally, and puts similar things side by side
 * for the compressor.
 */
#include "storage/sections.h"

#include "model/timeline.h"

static Ordered
ordered(uint32 *ids, uint32 count, uint32 id_count)
{
	Ordered result = {count, ids, new_array(uint32, id_count)};

	for (uint32 i = 0; i < count; i++)
		result.ranks[ids[i]] = i;
	return result;
}

static Ordered
sort_used(const bool *used, uint32 id_count, IdComparator compare,
		  const void *arg)
{
	uint32 *ids = new_array(uint32, id_count);
	uint32 count = 0;

	for (uint32 id = 0; id < id_count; id++)
	{
		if (used == NULL || used[id])
			ids[count++] = id;
	}
	sort_ids(ids, count, compare, arg);
	return ordered(ids, count, id_count);
}

static int
compare_metrics(uint32 a, uint32 b, const void *arg)
{
	const Profile *p = arg;

	return compare_strings(p, p->metrics.items[a].name,
						   p->metrics.items[b].name);
}

Ordered
order_metrics(const Profile *p)
{
	return sort_used(NULL, p->metrics.count, compare_metrics, p);
}

static int
compare_string_ids(uint32 a, uint32 b, const void *arg)
{
	return compare_strings(arg, a, b);
}

/* Frames of the same file. */
static int
compare_frames(uint32 first, uint32 second, const void *arg)
{
	const Profile *p = arg;
	const Frame *a = frame_at(p, first);
	const Frame *b = frame_at(p, second);

	DECIDE_BY(compare_strings(p, a->module, b->module));
	DECIDE_BY(compare_strings(p, a->name, b->name));
	DECIDE_BY(COMPARE(a->line, b->line));
	DECIDE_BY(COMPARE(a->column, b->column));
	DECIDE_BY(COMPARE(a->in_app, b->in_app));
	DECIDE_BY(COMPARE(a->stand_ins, b->stand_ins));
	DECIDE_BY(compare_strings(p, a->abs_path, b->abs_path));
	return compare_strings(p, a->attributes, b->attributes);
}

static int
compare_siblings(uint32 a, uint32 b, const void *arg)
{
	const CanonicalOrder *order = arg;
	const TreeNode *nodes = order->profile->stacks.nodes.items;

	return COMPARE(order->frames.ranks[nodes[a].frame],
				   order->frames.ranks[nodes[b].frame]);
}

/* Shorter ids first, which is numeric order for numbers. */
static int
compare_threads(uint32 first, uint32 second, const void *arg)
{
	const Profile *p = arg;
	const Thread *a = &p->threads.items[first];
	const Thread *b = &p->threads.items[second];

	DECIDE_BY(COMPARE(string_at(p, a->id).len, string_at(p, b->id).len));
	DECIDE_BY(compare_strings(p, a->id, b->id));
	return compare_strings(p, a->scope, b->scope);
}

/* Samples that are not a timeline are ordered by all of their fields. */
static int
compare_samples(uint32 first, uint32 second, const void *arg)
{
	const CanonicalOrder *order = arg;
	const Profile *p = order->profile;
	const Sample *a = &p->samples.items[first];
	const Sample *b = &p->samples.items[second];

	DECIDE_BY(COMPARE(order->threads.ranks[a->thread],
					  order->threads.ranks[b->thread]));
	DECIDE_BY(COMPARE(a->offset, b->offset));
	DECIDE_BY(
		COMPARE(order->nodes.ranks[a->stack], order->nodes.ranks[b->stack]));
	DECIDE_BY(compare_strings(p, a->trace_id, b->trace_id));
	DECIDE_BY(compare_strings(p, a->labels, b->labels));
	for (uint32 m = 0; m < order->metrics.count; m++)
	{
		const int64 *weights =
			p->metrics.items[order->metrics.ids[m]].sample_weights;

		DECIDE_BY(COMPARE(weights[first], weights[second]));
	}
	return 0;
}

static int
compare_links(uint32 first, uint32 second, const void *arg)
{
	const CanonicalOrder *order = arg;
	const Profile *p = order->profile;
	const TraceLink *a = &p->links.items[first];
	const TraceLink *b = &p->links.items[second];

	DECIDE_BY(compare_strings(p, a->trace_id, b->trace_id));
	DECIDE_BY(COMPARE(order->threads.ranks[a->thread],
					  order->threads.ranks[b->thread]));
	DECIDE_BY(
		COMPARE(order->nodes.ranks[a->stack], order->nodes.ranks[b->stack]));
	DECIDE_BY(COMPARE(a->offset, b->offset));
	DECIDE_BY(COMPARE(a->duration, b->duration));
	return compare_strings(p, a->event, b->event);
}

/*
 * Paths share long prefixes and are slow to compare.  So the files are sorted
 * once, and the frames are put in a bucket for each file.  Only the few frames
 * within a bucket are then compared.
 */
static Ordered
order_frames(const Profile *p, const bool *used)
{
	uint32 frames = p->frames.keys.count;
	uint32 strings = p->strings.keys.count + 1;
	bool *is_file = new_array(bool, strings);
	uint32 *ids = new_array(uint32, frames);
	uint32 *first;
	Ordered files;

	for (uint32 i = 0; i < frames; i++)
		is_file[frame_at(p, i)->file] |= used[i];
	files = sort_used(is_file, strings, compare_string_ids, p);

	/* The frames of file f will be ids[first[f]] up to first[f + 1]. */
	first = new_array(uint32, files.count + 1);
	for (uint32 i = 0; i < frames; i++)
		first[files.ranks[frame_at(p, i)->file]] += used[i];
	for (uint32 f = 1; f <= files.count; f++)
		first[f] += first[f - 1];
	for (uint32 i = frames; i-- > 0;)
	{
		CHECK_FOR_INTERRUPTS();
		if (used[i])
			ids[--first[files.ranks[frame_at(p, i)->file]]] = i;
	}
	for (uint32 f = 0; f < files.count; f++)
		sort_ids(ids + first[f], first[f + 1] - first[f], compare_frames, p);
	return ordered(ids, first[files.count], frames);
}

Ordered
order_all_frames(const Profile *p)
{
	uint32 frames = p->frames.keys.count;

	return order_frames(p, memset(raw_array(bool, frames), true, frames));
}

/* The arguments of borrowed_order(). */
typedef struct Borrowed
{
	const uint32 *frames;
	uint32 count;
	const CanonicalOrder *lender;
} Borrowed;

static int
compare_ranks(uint32 a, uint32 b, const void *arg)
{
	const uint32 *ranks = arg;

	return COMPARE(ranks[a], ranks[b]);
}

static Ordered
order_borrowed_frames(const Borrowed *borrowed, const bool *used)
{
	uint32 *ranks = raw_array(uint32, borrowed->count);
	Ordered frames;

	for (uint32 f = 0; f < borrowed->count; f++)
		ranks[f] = borrowed->lender->frames.ranks[borrowed->frames[f]];
	frames = sort_used(used, borrowed->count, compare_ranks, ranks);
	for (uint32 i = 0; i < frames.count; i++)
		frames.ids[i] = borrowed->frames[frames.ids[i]];
	return frames;
}

static Ordered
order_frames_of_nodes(const Profile *p, const bool *used,
					  const Borrowed *borrowed)
{
	const TreeNode *nodes = p->stacks.nodes.items;
	bool *used_frames =
		new_array(bool, borrowed ? borrowed->count : p->frames.keys.count);

	for (uint32 n = 1, count = p->stacks.nodes.count; n < count; n++)
		used_frames[nodes[n].frame] |= used[n];
	return borrowed ? order_borrowed_frames(borrowed, used_frames)
					: order_frames(p, used_frames);
}

static Ordered
only_marked(Ordered all, const bool *marked, uint32 id_count)
{
	uint32 *ids = raw_array(uint32, all.count);
	uint32 count = 0;

	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < all.count; i++)
	{
		ids[count] = all.ids[i];
		count += marked[all.ids[i]];
	}
	return ordered(ids, count, id_count);
}

/* Orders the frames too, unless that has been done. */
static void
order_stacks(CanonicalOrder *order, const Profile *p, const Borrowed *borrowed)
{
	uint32 nodes = p->stacks.nodes.count;
	bool *is_stack = profile_stacks_in_use(p);
	bool *used = memcpy(new_array(bool, nodes), is_stack, nodes * sizeof(bool));
	uint32 *ids;
	uint32 count;

	for (uint32 i = 0; i < p->links.count; i++)
		used[p->links.items[i].stack] = true;
	tree_mark_ancestors(&p->stacks, used);
	if (order->frames.ranks == NULL)
		order->frames = order_frames_of_nodes(p, used, borrowed);
	ids = tree_depth_first(&p->stacks, used, compare_siblings, order, &count);
	order->nodes = ordered(ids, count, nodes);
	order->stacks = only_marked(order->nodes, is_stack, nodes);
}

/*
 * A thread without samples is kept if the source gave it a name or attributes.
 */
static void
order_threads(CanonicalOrder *order, const Profile *p)
{
	bool *used = new_array(bool, p->threads.count);

	for (uint32 i = 0; i < p->samples.count; i++)
		used[p->samples.items[i].thread] = true;
	for (uint32 t = 1; t < p->threads.count; t++)
	{
		order->sampled_threads += used[t];
		used[t] |= p->threads.items[t].name != NO_STRING ||
				   p->threads.items[t].attributes != NO_STRING;
	}
	for (uint32 i = 0; i < p->links.count; i++)
		used[p->links.items[i].thread] = true;
	used[NO_THREAD] = true;
	order->threads = sort_used(used, p->threads.count, compare_threads, p);
}

static CanonicalOrder *
order_profile(const Profile *p, Ordered frames, const Borrowed *borrowed)
{
	CanonicalOrder *order = palloc0(sizeof(CanonicalOrder));

	order->profile = p;
	order->lender = borrowed ? borrowed->lender->profile : NULL;
	order->metrics = order_metrics(p);
	order->frames = frames;
	order_stacks(order, p, borrowed);
	order_threads(order, p);
	order->samples = p->detail == DETAIL_TIMELINE
						 ? timeline_order(p, order->threads.ranks)
						 : sorted_ids(p->samples.count, compare_samples, order);
	order->links = sorted_ids(p->links.count, compare_links, order);
	return order;
}

CanonicalOrder *
canonical_order(const Profile *p)
{
	return order_profile(p, (Ordered){0}, NULL);
}

CanonicalOrder *
order_with_frames(const Profile *p, Ordered frames)
{
	return order_profile(p, frames, NULL);
}

CanonicalOrder *
borrowed_order(const Profile *p, const uint32 *frames, uint32 count,
			   const CanonicalOrder *lender)
{
	return order_profile(p, (Ordered){0}, &(Borrowed){frames, count, lender});
}

SortedTree
sorted_tree_in_order(const CanonicalOrder *order)
{
	const Profile *p = order->profile;
	const TreeNode *nodes = p->stacks.nodes.items;
	Ordered stacks = order->stacks;
	SortedTree tree =
		sorted_tree_create(order->nodes.count, stacks.count, p->metrics.count);

	tree.nodes[ROOT] = sorted_node(0, 0);
	for (uint32 i = ROOT + 1; i < tree.count; i++)
	{
		TreeNode node = nodes[order->nodes.ids[i]];

		tree.nodes[i] =
			sorted_node(node.depth, order->frames.ranks[node.frame]);
	}
	for (uint32 i = 0; i < stacks.count; i++)
		tree.nodes[order->nodes.ranks[stacks.ids[i]]] |= NODE_IS_STACK;
	for (uint32 m = 0; m < tree.metrics; m++)
	{
		const int64 *by_node =
			p->metrics.items[order->metrics.ids[m]].stack_weights;
		int64 *weights = tree.weights[m] = raw_array(int64, stacks.count + 1);

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < stacks.count; i++)
			weights[i] = by_node[stacks.ids[i]];
	}
	return tree;
}
