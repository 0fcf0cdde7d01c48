/*
 * reading_cost.c
 *		Estimates how much data queries would expand a profile into.
 */
#include "analysis/graph/reading_cost.h"

#include "base/scratch.h"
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

#define ESCAPED_CONTROL_BYTES 6 /* as in \u0001 */

/* For each string, an upper bound on its length in JSON. */
static uint64 *
escaped_lengths(const Profile *p)
{
	uint64 *lengths = new_array(uint64, p->strings.keys.count + 1);

	for (StringId id = 1; id <= p->strings.keys.count; id++)
	{
		Str text = string_at(p, id);

		CHECK_FOR_INTERRUPTS();
		for (size_t i = 0; i < text.len; i++)
		{
			if ((uint8) text.data[i] < ' ')
				lengths[id] += ESCAPED_CONTROL_BYTES;
			else
				lengths[id] +=
					text.data[i] == '"' || text.data[i] == '\\' ? 2 : 1;
		}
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
		if (in_use[n])
			cost->stack_bytes += path_bytes[n];
		if (in_use[n] && p->detail == DETAIL_STACKS)
			cost->stack_frames += nodes[n].depth;
	}
	for (uint32 i = 0; i < p->links.count; i++)
		cost->stack_frames += nodes[p->links.items[i].stack].depth;
}

/* profile_tag_root() copies a stack for each thread or label that has it. */
static void
count_samples(const Profile *p, const uint64 *lengths, ReadingCost *cost)
{
	Dict seen = {0};

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		const Sample *sample = &p->samples.items[i];
		const Thread *thread = &p->threads.items[sample->thread];
		uint32 key[] = {sample->stack, sample->thread, sample->labels,
						sample->trace_id};
		uint32 depth = p->stacks.nodes.items[sample->stack].depth;
		uint32 known = seen.keys.count;

		CHECK_FOR_INTERRUPTS();
		if (dict_add(&seen, key, sizeof(key)) == known)
			cost->stack_frames += depth;
		cost->sample_frames += depth;
		cost->sample_bytes += string_at(p, sample->labels).len +
							  lengths[sample->trace_id] + lengths[thread->id] +
							  lengths[thread->name];
	}
}

/* In call order, each frame that a thread's previous sample lacks is a box. */
static void
count_calls(const Profile *p, ReadingCost *cost)
{
	const TreeNode *nodes = p->stacks.nodes.items;
	uint32 *order = timeline_order(p, NULL);
	uint32 previous = ROOT;

	for (uint32 i = 0; i < p->samples.count; i++)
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
check_counts(const Profile *p, ReadingCost *cost)
{
	cost->samples += p->samples.count;
	cost->weights += (uint64) Max(p->samples.count, p->stacks.nodes.count) *
					 p->metrics.count;
	cost->nodes += p->stacks.nodes.count;
	cost->frames += p->frames.keys.count;
	check_limit(cost->samples, MAX_READ_SAMPLES, "number of samples");
	check_limit(cost->weights, MAX_READ_WEIGHTS, "number of weights");
	check_limit(cost->nodes, MAX_READ_NODES, "number of call-tree nodes");
	check_limit(cost->frames, MAX_READ_FRAMES, "number of frames");
}

void
check_reading_cost(const Profile *p, ReadingCost *cost)
{
	MemoryContext caller;
	uint64 *lengths;

	if (input_limit == NOT_LOWERED)
		return;
	check_counts(p, cost);

	caller = begin_scratch("reading cost");
	lengths = escaped_lengths(p);
	count_stacks(p, lengths, cost);
	count_samples(p, lengths, cost);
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
	count_json(p, cost);
	check_limit(cost->json_values, MAX_JSON_VALUES,
				"number of values in labels and metadata");
	if (p->detail == DETAIL_TIMELINE)
		count_calls(p, cost);
	check_limit(cost->calls, MAX_CALLS, "number of boxes in call order");
	end_scratch(caller);
}
