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

#include "model/graft.h"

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

/* The state of a walk through the stored nodes. */
typedef struct NodeReader
{
	ByteReader in;
	uint32 frames;
	uint32 nodes;
	uint32 max_depth;
	uint32 *guesses;
	PathStep *path; /* by depth */
	uint32 depth;
	uint32 done; /* the number of the last node */
} NodeReader;

/* The reader is passed around by value or inline, so it stays in registers. */
static inline NodeReader
begin_nodes(ByteReader in, const Stored *stored)
{
	uint32 max_depth = Min(stored->nodes, MAX_STACK_DEPTH);
	NodeReader r = {in,
					stored->frames,
					stored->nodes,
					max_depth,
					new_array(uint32, stored->frames + 1),
					raw_array(PathStep, max_depth + 1)};

	r.path[0] = (PathStep){ROOT, 0};
	return r;
}

/* Climbs to where the next run begins, and returns its length. */
static inline uint32
get_run(NodeReader *r)
{
	CHECK_FOR_INTERRUPTS();
	r->depth -= get_below(&r->in, r->depth + 1, "stack");
	return get_below(&r->in,
					 Min(r->nodes - r->done, r->max_depth - r->depth) + 1,
					 "stack depth");
}

static inline uint32
get_callee(NodeReader *r, uint32 caller)
{
	uint64 code = get_uint(&r->in);
	uint64 callee = code == AS_GUESSED ? r->guesses[caller]
									   : caller + (uint64) unzigzag(code - 1);

	corrupt_unless(callee - 1 < r->frames, "frame of a stack");
	return r->guesses[caller] = (uint32) callee;
}

static inline ByteReader
end_nodes(NodeReader *r)
{
	pfree(r->guesses);
	pfree(r->path);
	return r->in;
}

/* Adds the nodes to a profile, and returns the number that each has there. */
static uint32 *
get_nodes(ByteReader *in, const Stored *stored, Profile *into,
		  const uint32 *frames)
{
	NodeReader r = begin_nodes(*in, stored);
	uint32 *nodes = raw_array(uint32, stored->nodes + 1);

	nodes[0] = ROOT;
	while (r.done < r.nodes)
	{
		uint32 run = get_run(&r);

		for (PathStep step = r.path[r.depth]; run > 0; run--)
		{
			step.frame = get_callee(&r, step.frame);
			step.node = find_node(into, nodes[r.done], step.node,
								  frames[step.frame - 1]);
			r.path[++r.depth] = step;
			nodes[++r.done] = step.node;
		}
	}
	*in = end_nodes(&r);
	return nodes;
}

/*
 * What is stored for a node: a run's two numbers if it begins one, and a code.
 */
typedef struct NodeCodes
{
	uint32 climb;
	uint32 run;
	uint32 callee;
} NodeCodes;

/*
 * Whether a run begins and how long a code is are too irregular to predict.  So
 * the usual case, of a byte for each of a run's numbers and at most two for the
 * code, is read without a branch.
 */
static inline NodeCodes
get_node_codes(ByteReader *in, bool begins_run)
{
	NodeCodes codes = {0};

	if (likely(bytes_left(in) >= 4))
	{
		const uint8 *at = in->at;
		uint32 word = at[0] | at[1] << 8 | at[2] << 16 | (uint32) at[3] << 24;
		uint32 head = either(begins_run, word & 0xFFFF, 0);
		uint32 code = word >> (16 * begins_run);
		bool is_long = code & 0x80;

		code &= either(is_long, 0xFF7F, 0x7F);
		if (likely(((head & 0x8080) | (code & 0x8000)) == 0))
		{
			in->at += 2 * begins_run + 1 + is_long;
			return (NodeCodes){head & 0xFF, head >> 8,
							   (code & 0x7F) | code >> 8 << 7};
		}
	}
	if (begins_run)
	{
		codes.climb = get_below(in, MAX_STACK_DEPTH + 1, "stack");
		codes.run = get_below(in, MAX_STACK_DEPTH + 1, "stack depth");
	}
	codes.callee = get_below(in, PG_UINT32_MAX, "frame of a stack");
	return codes;
}

/* Given each node's depth in place of its end, works out the ends. */
static void
depths_to_ends(Outline *outline, uint32 max_depth)
{
	uint32 *ends = outline->ends;

	/* By depth, the nodes in the subtrees whose parent has not been reached. */
	uint32 *waiting = new_array(uint32, max_depth + 2);

	CHECK_FOR_INTERRUPTS();
	for (uint32 n = outline->count - 1; n > ROOT; n--)
	{
		uint32 depth = ends[n];
		uint32 size = 1 + waiting[depth + 1];

		waiting[depth + 1] = 0;
		waiting[depth] += size;
		ends[n] = n + size;
	}
	pfree(waiting);
}

static Outline
get_outline_nodes(ByteReader *in, const Stored *stored, const uint32 *frames)
{
	NodeReader r = begin_nodes(*in, stored);
	Outline outline = outline_create(stored->nodes + 1);
	uint32 left = 0; /* in this run */

	for (uint32 n = ROOT + 1; n <= r.nodes; n++)
	{
		NodeCodes codes = get_node_codes(&r.in, left == 0);
		uint32 caller;
		uint32 callee;

		left += codes.run;
		r.depth -= codes.climb;
		corrupt_unless(left > 0 && r.depth < r.max_depth, "stack depth");
		caller = r.path[r.depth].frame;
		callee = either(codes.callee == AS_GUESSED, r.guesses[caller],
						caller + (uint32) unzigzag(codes.callee - 1));
		corrupt_unless(callee - 1 < r.frames, "frame of a stack");
		r.path[++r.depth].frame = r.guesses[caller] = callee;
		outline.frames[n] = frames[callee - 1];
		outline.ends[n] = r.depth;
		left--;
	}
	corrupt_unless(left == 0, "stack depth");
	depths_to_ends(&outline, r.max_depth);
	*in = end_nodes(&r);
	return outline;
}

/* Like get_nodes(), for a large tree. */
static uint32 *
graft_nodes(ByteReader *in, const Stored *stored, Profile *into,
			const uint32 *frames)
{
	Outline outline = get_outline_nodes(in, stored, frames);
	uint32 *nodes = graft_outline(into, &outline);

	pfree(outline.frames);
	pfree(outline.ends);
	return nodes;
}

/* The stored node at which each stack ends. */
static uint32 *
get_stack_nodes(ByteReader *reader, const Stored *stored)
{
	ByteReader in = *reader;
	uint32 *stacks = raw_array(uint32, stored->stacks);
	uint32 bound = stored->nodes + 1;
	uint32 next = 0;

	for (uint32 i = 0, count = stored->stacks; i < count; i++)
	{
		next += get_below(&in, bound - next, "stack");
		stacks[i] = next++;
	}
	*reader = in;
	return stacks;
}

static void
get_weights(ByteReader *reader, const Stored *stored, uint32 metric,
			int64 *weights)
{
	ByteReader in = *reader;
	uint64 total = 0;

	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0, count = stored->stacks; i < count; i++)
	{
		weights[i] = get_int(&in);
		total += (uint64) weights[i];
	}
	corrupt_unless((int64) total == stored->summary.metrics[metric].total,
				   "total");
	*reader = in;
}

/* Every node and weight takes a byte, which bounds what is allocated. */
static Str
unpack_stacks(const Stored *stored)
{
	Str section = unpack_section(stored, SECTION_STACKS);
	uint64 cells = (uint64) stored->stacks * stored->summary.metric_count;

	corrupt_unless(stored->nodes + cells <= section.len, "count of stacks");
	return section;
}

StoredStacks
get_stacks(const Stored *stored, Profile *into, const uint32 *frames)
{
	Str section = unpack_stacks(stored);
	ByteReader in = byte_reader(section);
	size_t count = stored->stacks;
	StoredStacks result;

	result.nodes = should_graft(into, stored->nodes)
					   ? graft_nodes(&in, stored, into, frames)
					   : get_nodes(&in, stored, into, frames);
	result.stacks = get_stack_nodes(&in, stored);
	for (uint32 i = 0; i < count; i++)
		result.stacks[i] = result.nodes[result.stacks[i]];
	result.weights = raw_array(int64, count * stored->summary.metric_count);
	for (uint32 m = 0; m < stored->summary.metric_count; m++)
		get_weights(&in, stored, m, result.weights + m * count);
	corrupt_unless(bytes_left(&in) == 0, "end of stacks");
	str_free(section);
	return result;
}

StoredOutline
get_outline(const Stored *stored, const uint32 *frames, uint32 metric)
{
	Str section = unpack_stacks(stored);
	ByteReader in = byte_reader(section);
	StoredOutline result = {get_outline_nodes(&in, stored, frames)};

	result.stacks = get_stack_nodes(&in, stored);
	if (metric != NOT_FOUND)
	{
		result.weights = raw_array(int64, stored->stacks);
		for (uint32 m = 0; m <= metric; m++)
			get_weights(&in, stored, m, result.weights);
	}
	str_free(section);
	return result;
}

uint32
stored_negative_metric(const Stored *stored)
{
	Str section = unpack_stacks(stored);
	NodeReader r = begin_nodes(byte_reader(section), stored);
	uint32 found = NOT_FOUND;
	ByteReader in;

	while (r.done < r.nodes)
	{
		for (uint32 run = get_run(&r); run > 0; run--, r.depth++, r.done++)
			get_uint(&r.in);
	}
	in = end_nodes(&r);
	pfree(get_stack_nodes(&in, stored));
	for (uint32 m = 0; found == NOT_FOUND && m < stored->summary.metric_count;
		 m++)
	{
		int64 signs = 0;

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < stored->stacks; i++)
			signs |= get_int(&in);
		if (signs < 0)
			found = m;
	}
	str_free(section);
	return found;
}

void
stored_outline_free(StoredOutline *stored)
{
	pfree(stored->outline.frames);
	pfree(stored->outline.ends);
	pfree(stored->stacks);
	if (stored->weights)
		pfree(stored->weights);
}
