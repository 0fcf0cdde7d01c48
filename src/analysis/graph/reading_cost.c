/*
 * reading_cost.c
 *		Estimates how much data queries would expand a profile into.
 */
#include "analysis/graph/reading_cost.h"

#include "base/scratch.h"
#include "base/unwrap.h"
#include "json/plain.h"
#include "model/timeline.h"

/*
 * These are the full limits, which check_limit() lowers in proportion to
 * profile.max_input_size.  Each is chosen so that the costliest query takes
 * about 25 times that setting in memory.  For example, a frame or a sample
 * takes over a kilobyte in jsonb.
 */
#define MAX_READ_SAMPLES (MAX_ITEMS / 8)
#define MAX_READ_WEIGHTS MAX_ITEMS
#define MAX_READ_NODES (MAX_ITEMS / 5)
#define MAX_READ_FRAMES (MAX_ITEMS / 16)
#define MAX_STACK_FRAMES MAX_ITEMS
#define MAX_SAMPLE_FRAMES (MAX_ITEMS * INT64CONST(8))
#define MAX_CALLS (MAX_ITEMS * INT64CONST(2))
#define MAX_JSON_VALUES (MAX_ITEMS / 5)
#define MAX_STACK_BYTES (MAX_INPUT_BYTES * 5)
#define MAX_ROW_BYTES (MAX_INPUT_BYTES * 2)

/* What a query on a file of a megabyte may take, by the estimates below. */
#define MEMORY_FOR_QUERY (850 * MEGABYTE)

/*
 * Until a small file's samples have this many frames in all, that number stands
 * in for two smaller ones that take longer to count.
 */
#define FEW_SAMPLE_FRAMES 250000

#define ESCAPED_CONTROL_BYTES 6 /* as in \u0001 */

/* An upper bound on a string's length in JSON. */
static uint64
escaped_length(Str text)
{
	const char *end = text.data + text.len;
	uint64 length = text.len;

	for (const char *at = text.data; (at = skip_plain(at, end)) < end; at++)
	{
		if (!is_plain(*at))
			length += (uint8) *at < ' ' ? ESCAPED_CONTROL_BYTES - 1 : 1;
	}
	return length;
}

static uint64 *
escaped_lengths(const Profile *p, ReadingCost *cost)
{
	uint64 *lengths = new_array(uint64, p->strings.keys.count + 1);

	for (StringId id = 1; id <= p->strings.keys.count; id++)
	{
		CHECK_FOR_INTERRUPTS();
		lengths[id] = escaped_length(string_at(p, id));
		cost->string_bytes += lengths[id];
	}
	return lengths;
}

/* A flame graph has a frame's strings in each row, an export in each stack. */
static void
count_stacks(const Profile *p, const uint64 *lengths, ReadingCost *cost)
{
	const TreeNode *nodes = p->stacks.nodes.items;
	uint64 *path_bytes = new_array(uint64, p->stacks.nodes.count);
	bool *in_use = profile_stacks_in_use(p);

	for (uint32 n = 1; n < p->stacks.nodes.count; n++)
	{
		const Frame *frame = frame_at(p, nodes[n].frame);

		CHECK_FOR_INTERRUPTS();
		path_bytes[n] = path_bytes[nodes[n].parent] + lengths[frame->name];
		cost->node_bytes += lengths[frame->name] + lengths[frame->file] +
							lengths[frame->module] + lengths[frame->abs_path] +
							string_at(p, frame->attributes).len;
		if (!in_use[n])
			continue;
		cost->stack_bytes += path_bytes[n];
		cost->stack_frames += nodes[n].depth;
		if (p->detail == DETAIL_STACKS)
			cost->tagged_frames += nodes[n].depth;
	}
	for (uint32 i = 0; i < p->links.count; i++)
	{
		cost->stack_frames += nodes[p->links.items[i].stack].depth;
		cost->tagged_frames += nodes[p->links.items[i].stack].depth;
	}
}

static void
count_samples(const Profile *p, const uint64 *lengths, ReadingCost *cost)
{
	for (uint32 i = 0; i < p->samples.count; i++)
	{
		const Sample *sample = &p->samples.items[i];
		const Thread *thread = &p->threads.items[sample->thread];

		CHECK_FOR_INTERRUPTS();
		cost->sample_frames += p->stacks.nodes.items[sample->stack].depth;
		cost->sample_bytes += string_at(p, sample->labels).len +
							  lengths[sample->trace_id] + lengths[thread->id] +
							  lengths[thread->name];
	}
	for (uint32 i = 0; i < p->threads.count; i++)
		cost->sample_bytes += string_at(p, p->threads.items[i].attributes).len;
	for (uint32 i = 0; i < p->links.count; i++)
		cost->sample_bytes += lengths[p->links.items[i].trace_id] +
							  lengths[p->links.items[i].event];
}

/* profile_tag_root() copies a stack for each thread or label that has it. */
static void
count_tagged_stacks(const Profile *p, ReadingCost *cost)
{
	Dict seen = {0};

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		const Sample *sample = &p->samples.items[i];
		uint32 key[] = {sample->stack, sample->thread, sample->labels,
						sample->trace_id};
		uint32 known = seen.keys.count;

		CHECK_FOR_INTERRUPTS();
		if (dict_add(&seen, key, sizeof(key)) == known)
			cost->tagged_frames += p->stacks.nodes.items[sample->stack].depth;
	}
}

/* In call order, each frame that a thread's previous sample lacks is a box. */
static void
count_calls(const Profile *p, ReadingCost *cost)
{
	const TreeNode *nodes = p->stacks.nodes.items;
	uint32 *order = timeline_order(p, NULL);
	uint32 previous = ROOT;

	/* Past the largest limit, counting further would only take time. */
	for (uint32 i = 0; i < p->samples.count && cost->calls <= MAX_CALLS; i++)
	{
		const Sample *sample = &p->samples.items[order[i]];
		uint32 stack = sample->stack;

		CHECK_FOR_INTERRUPTS();
		if (i > 0 && p->samples.items[order[i - 1]].thread != sample->thread)
			previous = ROOT;
		while (stack != previous)
		{
			cost->calls += stack > previous;
			if (stack > previous)
				stack = nodes[stack].parent;
			else
				previous = nodes[previous].parent;
		}
		previous = sample->stack;
	}
}

/* About how many values JSON has: one after each of these characters. */
static void
count_values(const Profile *p, StringId json, ReadingCost *cost)
{
	Str text = string_at(p, json);

	CHECK_FOR_INTERRUPTS();
	for (size_t i = 0; i < text.len; i++)
		cost->json_values +=
			text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{';
}

/* Call this only once the bytes of labels and attributes have been checked. */
static void
count_json(const Profile *p, ReadingCost *cost)
{
	count_values(p, p->meta, cost);
	for (uint32 i = 0; i < p->frames.keys.count; i++)
		count_values(p, frame_at(p, i)->attributes, cost);
	for (uint32 i = 0; i < p->threads.count; i++)
		count_values(p, p->threads.items[i].attributes, cost);
	for (uint32 i = 0; i < p->samples.count; i++)
		count_values(p, p->samples.items[i].labels, cost);
}

static void
check_lowered_limits(const ReadingCost *cost)
{
	check_limit(cost->samples, MAX_READ_SAMPLES, "number of samples");
	check_limit(cost->weights, MAX_READ_WEIGHTS, "number of weights");
	check_limit(cost->nodes, MAX_READ_NODES, "number of call-tree nodes");
	check_limit(cost->frames, MAX_READ_FRAMES, "number of frames");
	check_limit(cost->stack_frames, MAX_STACK_FRAMES,
				"number of frames in the stacks");
	check_limit(cost->sample_frames, MAX_SAMPLE_FRAMES,
				"number of frames in the samples");
	check_limit(cost->node_bytes, MAX_ROW_BYTES,
				"size in bytes of the call tree's frames");
	check_limit(cost->stack_bytes, MAX_STACK_BYTES,
				"size in bytes of the stacks' names");
	check_limit(cost->sample_bytes, MAX_ROW_BYTES,
				"size in bytes of the samples' labels");
	check_limit(cost->json_values, MAX_JSON_VALUES,
				"number of values in labels and metadata");
	check_limit(cost->calls, MAX_CALLS, "number of boxes in call order");
}

/*
 * The queries that take the most memory, in the order of the columns below:
 *
 *	1. profile_to_jsonb(), and the inverted graphs
 *	2. flamegraph_diff_agg() and profile_changes()
 *	3. profile_to_folded()
 *	4. profile_to_speedscope()
 *	5. profile_tag_root()
 *	6. the layout in call order
 */
#define COSTLY_QUERIES 6

/* Something that a file holds, and the memory that each query takes for one. */
typedef struct CostItem
{
	const char *what;
	uint64 count;
	int bytes_each[COSTLY_QUERIES];
} CostItem;

static uint64
bytes_for(const CostItem *item, int query)
{
	return item->count * item->bytes_each[query];
}

static void
check_query(const CostItem *items, size_t count, int query)
{
	const CostItem *largest = items;
	uint64 bytes = 0;

	for (const CostItem *item = items; item < items + count; item++)
	{
		bytes += bytes_for(item, query);
		if (bytes_for(item, query) > bytes_for(largest, query))
			largest = item;
	}
	if (bytes > MEMORY_FOR_QUERY)
		check_small_file(
			bytes, MEMORY_FOR_QUERY, "memory in bytes for querying the profile",
			psprintf("The file expands to at least %llu %s.",
					 (unsigned long long) largest->count, largest->what));
}

/*
 * A real file has a great many of one kind of item at most, so a limit on the
 * sum can be more generous than a limit on each count.  test_small_files.py
 * measures the queries on files that come close to these estimates.
 */
static void
check_queries(const ReadingCost *c)
{
	/* An export has a number for each of these, and is copied twice. */
	uint64 listed = Min(c->sample_frames, MAX_ITEMS);
	int number = 3 * snprintf(NULL, 0, UINT64_FORMAT ",", c->frames);
	uint64 tagged_weights = c->tagged_frames * c->metrics;

	/* clang-format off */
	const CostItem items[] = {
		{"samples",                         c->samples,       { 460,    0,  80,    100, 200, 150}},
		{"threads and trace links",         c->threads,       { 700,    0,   0,    700,   0, 300}},
		{"weights",                         c->weights,       { 100,   40,  20,     20,  30,  20}},
		{"call-tree nodes",                 c->nodes,         { 100,  850, 200,    100,   0, 200}},
		{"distinct frames",                 c->frames,        {1100, 1100, 600,    800, 600, 600}},
		{"values in labels and metadata",   c->json_values,   { 220,    0,   0,      0,   0,   0}},
		{"frames in its stacks",            c->stack_frames,  { 150,    0,   0,      0,   0,   0}},
		{"frames in its labelled stacks",   c->tagged_frames, {   0,    0,   0,      0,  80,   0}},
		{"weights in its stacks",           tagged_weights,   {   0,    0,   0,      0,  16,   0}},
		{"frames in its samples",           listed,           {   0,    0,   0, number,   0,   0}},
		{"boxes in call order",             c->calls,         {   0,    0,   0,      0,   0,  85}},
		{"bytes of strings",                c->string_bytes,  {   6,    6,   4,      4,   4,   4}},
		{"bytes of labels",                 c->sample_bytes,  {   5,    0,   0,      3,   0,   0}},
		{"bytes of names in its call tree", c->node_bytes,    {   4,    6,   0,      3,   0,   0}},
		{"bytes of names in its stacks",    c->stack_bytes,   {   0,    0,   3,      0,   0,   0}},
	};
	/* clang-format on */

	for (int query = 0; query < COSTLY_QUERIES; query++)
		check_query(items, lengthof(items), query);
}

static void
check_cost(const ReadingCost *cost)
{
	if (input_limit != NOT_LOWERED)
		check_lowered_limits(cost);
	check_queries(cost);
}

/* Each step is checked before the next, whose time and memory it bounds. */
void
check_reading_cost(const Profile *p, ReadingCost *cost)
{
	uint64 earlier_frames = cost->sample_frames;
	MemoryContext caller;
	uint64 *lengths;

	if (input_limit == NOT_LOWERED && small_file_bytes == NOT_LOWERED)
		return;
	cost->samples += p->samples.count;
	cost->threads += p->threads.count + p->links.count;
	cost->weights += (uint64) Max(p->samples.count, p->stacks.nodes.count) *
					 p->metrics.count;
	cost->metrics = Max(cost->metrics, p->metrics.count);
	cost->nodes += p->stacks.nodes.count;
	cost->frames += p->frames.keys.count;
	check_cost(cost);

	caller = begin_scratch("reading cost");
	lengths = escaped_lengths(p, cost);
	count_stacks(p, lengths, cost);
	count_samples(p, lengths, cost);
	if (input_limit == NOT_LOWERED && cost->sample_frames <= FEW_SAMPLE_FRAMES)
	{
		cost->tagged_frames += cost->sample_frames - earlier_frames;
		cost->calls += cost->sample_frames - earlier_frames;
		check_cost(cost);
	}
	else
	{
		count_tagged_stacks(p, cost);
		check_cost(cost);
		if (p->detail == DETAIL_TIMELINE)
			count_calls(p, cost);
	}
	count_json(p, cost);
	check_cost(cost);
	end_scratch(caller);
}

void
check_decoding_cost(const Stored *stored)
{
	uint64 bytes = 0;

	for (int kind = 0; kind < SECTION_COUNT; kind++)
		bytes += stored->sections[kind].unpacked_size;
	check_unwrapped_size(bytes, SMALL_FILE_BINARY_BYTES);
	check_queries(
		&(ReadingCost){.samples = stored->samples,
					   .threads = stored->threads,
					   .weights = (uint64) Max(stored->samples, stored->nodes) *
								  stored->summary.metric_count,
					   .nodes = stored->nodes,
					   .frames = stored->frames});
}
