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

/* For how many weights the encoder makes room at a time. */
#define WEIGHTS_AT_ONCE 64

/* How many nodes end_path() takes at a time. */
#define PATH_BLOCK 8

/*
 * The encoder and the decoder number frames from 1 here, leaving 0 for the
 * root.  guesses[f] is the frame that f called most recently.
 */

static void
put_nodes(StringInfo out, const SortedTree *tree, uint32 frames)
{
	const SortedNode *node = &tree->nodes[ROOT + 1];
	uint32 *guesses = new_array(uint32, frames + 1);
	uint32 *path = raw_array(uint32, Min(tree->count, MAX_STACK_DEPTH + 1));
	uint32 previous_depth = 0;

	path[0] = 0;
	tree->nodes[tree->count] = sorted_node(0, 0); /* it ends the last run */
	for (uint32 depth; (depth = sorted_depth(*node)) > 0;)
	{
		uint32 *caller = &path[depth - 1];
		const SortedNode *end = node + 1;
		char *at;

		CHECK_FOR_INTERRUPTS();
		while (sorted_depth(*end) == depth + (end - node))
			end++;
		at = begin_uints(out, 2 + (int) (end - node));
		at = write_uint(at, previous_depth + 1 - depth);
		at = write_uint(at, end - node);
		for (; node < end; node++)
		{
			uint32 callee = sorted_frame(*node) + 1;

			if (callee == guesses[*caller])
				*at++ = AS_GUESSED;
			else
				at = write_uint(at, zigzag((int64) callee - *caller) + 1);
			guesses[*caller] = callee;
			*++caller = callee;
		}
		end_uints(out, at);
		previous_depth = caller - path;
	}
	pfree(guesses);
	pfree(path);
}

static void
put_weights(StringInfo out, const int64 *weights, uint32 count)
{
	for (uint32 i = 0; i < count;)
	{
		uint32 end = Min(count, i + WEIGHTS_AT_ONCE);
		char *at = begin_uints(out, (int) (end - i));

		CHECK_FOR_INTERRUPTS();
		for (; i < end; i++)
			at = write_uint(at, zigzag(weights[i]));
		end_uints(out, at);
	}
}

void
put_stacks(StringInfo out, const SortedTree *tree, uint32 frames)
{
	const SortedNode *node = tree->nodes;

	put_nodes(out, tree, frames);
	for (uint32 i = 0, count = tree->stacks; i < count; i++)
	{
		const SortedNode *first = node;

		while (!(*node & NODE_IS_STACK))
			node++;
		put_uint(out, node++ - first);
	}
	for (uint32 m = 0; m < tree->metrics; m++)
		put_weights(out, tree->weights[m], tree->stacks);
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
	PathStep *path; /* by depth, after PATH_BLOCK copies of the root */
	uint32 depth;
	uint32 done; /* the number of the last node */
} NodeReader;

/* The reader is passed around by value or inline, so it stays in registers. */
static inline NodeReader
begin_nodes(ByteReader in, const Stored *stored)
{
	uint32 max_depth = Min(stored->nodes, MAX_STACK_DEPTH);
	PathStep *path = raw_array(PathStep, PATH_BLOCK + max_depth + 1);

	for (int i = 0; i <= PATH_BLOCK; i++)
		path[i] = (PathStep){ROOT, 0};
	return (NodeReader){in,
						stored->frames,
						stored->nodes,
						max_depth,
						new_array(uint32, stored->frames + 1),
						path + PATH_BLOCK};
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
	uint32 code = get_short(&r->in, "frame of a stack");
	uint32 if_guessed = -(uint32) (code == AS_GUESSED);

	/* This is unzigzag(code - 1), or 0 for a guess. */
	uint32 if_even = (code & 1) - 1;
	uint32 difference = ((code >> 1) ^ if_even) - if_even;

	/* Guesses fail too often for a branch. */
	uint32 callee =
		(caller & ~if_guessed) + difference + (r->guesses[caller] & if_guessed);

	corrupt_unless(callee - 1 < r->frames, "frame of a stack");
	return r->guesses[caller] = callee;
}

static inline ByteReader
end_nodes(NodeReader *r)
{
	pfree(r->guesses);
	pfree(r->path - PATH_BLOCK);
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
 * Records where the subtrees end that the path has below one depth and down to
 * another.  Their number is too irregular to predict, so they are taken in
 * blocks.  That may include some ancestors, whose ends are overwritten later.
 */
static inline void
end_path(uint32 *ends, const PathStep *path, int above, int deepest, uint32 end)
{
	const PathStep *step = &path[deepest];

	do
	{
#pragma GCC unroll 8
		for (int i = 0; i < PATH_BLOCK; i++)
			ends[(step--)->node] = end;
	} while (step > &path[above]);
}

/* Reads the nodes of a run onto the path, and writes their frames by node. */
static inline void
get_chain(NodeReader *r, uint32 run, const uint32 *frames, uint32 *by_node)
{
	PathStep *step = &r->path[r->depth];
	uint32 frame = step->frame;

	for (size_t n = r->done + 1, end = n + run; n < end; n++)
	{
		frame = get_callee(r, frame);
		*++step = (PathStep){n, frame};
		by_node[n] = frames[frame - 1];
	}
	r->depth += run;
	r->done += run;
}

static Outline
get_outline_nodes(ByteReader *in, const Stored *stored, const uint32 *frames)
{
	NodeReader r = begin_nodes(*in, stored);
	Outline outline = outline_create(stored->nodes + 1);

	while (r.done < r.nodes)
	{
		int deepest = (int) r.depth;
		uint32 run = get_run(&r);

		end_path(outline.ends, r.path, (int) r.depth, deepest, r.done + 1);
		get_chain(&r, run, frames, outline.frames);
	}
	end_path(outline.ends, r.path, -1, (int) r.depth, outline.count);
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

SortedTree
get_sorted_tree(const Stored *stored, const uint32 *frames,
				const uint32 *targets, uint32 metrics)
{
	Str section = unpack_stacks(stored);
	ByteReader in = byte_reader(section);
	Outline outline = get_outline_nodes(&in, stored, frames);
	uint32 *stacks = get_stack_nodes(&in, stored);
	SortedTree tree =
		sorted_tree_of_outline(&outline, stacks, stored->stacks, metrics);

	for (uint32 m = 0; m < metrics; m++)
		tree.weights[m] = new_array(int64, tree.stacks + 1);
	for (uint32 m = 0; m < stored->summary.metric_count; m++)
	{
		int64 *weights = targets[m] == NOT_FOUND ? raw_array(int64, tree.stacks)
												 : tree.weights[targets[m]];

		get_weights(&in, stored, m, weights);
		if (targets[m] == NOT_FOUND)
			pfree(weights);
	}
	corrupt_unless(bytes_left(&in) == 0, "end of stacks");
	pfree(outline.frames);
	pfree(outline.ends);
	pfree(stacks);
	str_free(section);
	return tree;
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
