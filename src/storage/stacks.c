/*
 * stacks.c
 *		The section that holds the call tree and the weight of each stack.
 *
 * Nodes are stored depth-first, in runs.  Each run climbs some levels from the
 * previous node and then descends.  A line of code nearly always calls what it
 * called the last time, so that is the prediction against which a node's frame
 * is coded.
 */
#include "storage/sections.h"

#define AS_GUESSED 0

/*
 * The encoder and the decoder number frames from 1 here, leaving 0 for the
 * root.  guesses[f] is the frame that f called most recently.
 */

static void
put_run(StringInfo out, const CanonicalOrder *order, uint32 from, uint32 to,
		uint32 *guesses)
{
	const TreeNode *nodes = order->profile->stacks.nodes.items;
	const TreeNode *first = &nodes[order->nodes.ids[from]];
	uint32 caller = first->parent == ROOT
						? 0
						: order->frames.ranks[nodes[first->parent].frame] + 1;

	put_uint(out, nodes[order->nodes.ids[from - 1]].depth + 1 - first->depth);
	put_uint(out, to - from);
	for (uint32 i = from; i < to; i++)
	{
		uint32 callee =
			order->frames.ranks[nodes[order->nodes.ids[i]].frame] + 1;

		put_uint(out, callee == guesses[caller]
						  ? AS_GUESSED
						  : zigzag((int64) callee - caller) + 1);
		guesses[caller] = callee;
		caller = callee;
	}
}

void
put_stacks(StringInfo out, const CanonicalOrder *order)
{
	const Profile *p = order->profile;
	const uint32 *ids = order->nodes.ids;
	uint32 *guesses = new_array(uint32, order->frames.count + 1);
	uint32 next = 0;

	for (uint32 from = 1, to = 2; from < order->nodes.count; from = to++)
	{
		CHECK_FOR_INTERRUPTS();
		while (to < order->nodes.count &&
			   p->stacks.nodes.items[ids[to]].parent == ids[to - 1])
			to++;
		put_run(out, order, from, to, guesses);
	}
	for (uint32 i = 0; i < order->stacks.count; i++)
	{
		uint32 position = order->nodes.ranks[order->stacks.ids[i]];

		put_uint(out, position - next);
		next = position + 1;
	}
	for (uint32 m = 0; m < order->metrics.count; m++)
	{
		const Metric *metric = &p->metrics.items[order->metrics.ids[m]];

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < order->stacks.count; i++)
			put_int(out, metric->stack_weights[order->stacks.ids[i]]);
	}
}

/* A node on the way from the root to the last one decoded. */
typedef struct PathStep
{
	uint32 node;
	uint32 frame;
} PathStep;

/*
 * All values list their nodes in the same order.  So if a similar value was
 * added before, a run mostly begins at node last + 1, and checking that saves a
 * hash lookup.
 */
static inline uint32
find_node(Profile *into, uint32 last, uint32 parent, uint32 frame)
{
	return parent != last &&
				   tree_is_child(&into->stacks, last + 1, parent, frame)
			   ? last + 1
			   : profile_call(into, parent, frame);
}

static uint32 *
get_nodes(ByteReader *reader, const Stored *stored, Profile *into,
		  const uint32 *frames)
{
	ByteReader in = *reader; /* a copy stays in registers */
	uint32 max_depth = Min(stored->nodes, MAX_STACK_DEPTH);
	uint32 *nodes = palloc((stored->nodes + 1) * sizeof(uint32));
	uint32 *guesses = new_array(uint32, stored->frames + 1);
	PathStep *path = palloc((max_depth + 1) * sizeof(PathStep));
	uint32 depth = 0;
	uint32 done = 0;

	nodes[0] = ROOT;
	path[0] = (PathStep){ROOT, 0};
	while (done < stored->nodes)
	{
		PathStep step;
		uint32 run;

		CHECK_FOR_INTERRUPTS();
		depth -= get_below(&in, depth + 1, "stack");
		run = get_below(&in, Min(stored->nodes - done, max_depth - depth) + 1,
						"stack depth");
		for (step = path[depth]; run > 0; run--)
		{
			uint64 code = get_uint(&in);
			uint64 callee = code == AS_GUESSED
								? guesses[step.frame]
								: step.frame + (uint64) unzigzag(code - 1);

			corrupt_unless(callee - 1 < stored->frames, "frame of a stack");
			step.frame = guesses[step.frame] = (uint32) callee;
			step.node =
				find_node(into, nodes[done], step.node, frames[callee - 1]);
			path[++depth] = step;
			nodes[++done] = step.node;
		}
	}
	pfree(guesses);
	pfree(path);
	*reader = in;
	return nodes;
}

StoredStacks
get_stacks(const Stored *stored, Profile *into, const uint32 *frames)
{
	Str section = unpack_section(stored, SECTION_STACKS);
	ByteReader in = byte_reader(section);
	uint64 cells = (uint64) stored->stacks * stored->summary.metric_count;
	StoredStacks result;
	uint32 next = 0;

	corrupt_unless(stored->nodes + cells <= section.len, "count of stacks");
	result.nodes = get_nodes(&in, stored, into, frames);
	result.stacks = new_array(uint32, stored->stacks);
	for (uint32 i = 0; i < stored->stacks; i++)
	{
		next += get_below(&in, stored->nodes + 1 - next, "stack");
		result.stacks[i] = result.nodes[next++];
	}

	result.weights = new_array(int64, cells);
	for (uint32 m = 0; m < stored->summary.metric_count; m++)
	{
		int64 *weights = result.weights + (size_t) m * stored->stacks;
		uint64 total = 0;

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < stored->stacks; i++)
		{
			weights[i] = get_int(&in);
			total += (uint64) weights[i];
		}
		corrupt_unless((int64) total == stored->summary.metrics[m].total,
					   "total");
	}
	corrupt_unless(bytes_left(&in) == 0, "end of stacks");
	str_free(section);
	return result;
}
