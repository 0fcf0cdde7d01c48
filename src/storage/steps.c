/*
 * steps.c
 *		The call tree of large symbols, with one byte for each node.
 *
 * In depth-first order, a node comes either below its parent, as the first
 * child, or after its previous sibling.  That place and the frame there are its
 * context.  A program's code allows few things in any one context, so each
 * context lists them, the most frequent first.  These are its steps.  A node is
 * then a rank in that list, which is mostly small and so compresses well.
 *
 * A step also says whether its node is a stack, has children and has a next
 * sibling.  So nothing else is stored, and the decoder needs no branch that
 * depends on the shape of the tree.
 */
#include "storage/sections.h"

/* A step's code has these flags below its frame. */
#define IS_STACK 1
#define HAS_CHILDREN 2
#define HAS_SIBLING 4
#define FLAG_BITS 3
#define FLAGS ((1 << FLAG_BITS) - 1)

/* The byte of a node with this rank or more.  The excess is listed later. */
#define FAR_RANK 255

/* Frames are numbered from 1 here, leaving 0 for the root. */
static inline uint32
context_below(uint32 frame)
{
	return 2 * frame;
}

static inline uint32
context_after(uint32 frame)
{
	return 2 * frame - 1;
}

static inline uint32
frame_of_context(uint32 context)
{
	return (context + 1) / 2;
}

static inline uint32
count_contexts(const Stored *stored)
{
	return context_below(stored->frames) + 1;
}

/* A step as the encoder counts it. */
typedef struct UsedStep
{
	uint32 context;
	uint32 code;
	uint32 uses;
	uint32 rank;
} UsedStep;

typedef VECTOR(UsedStep) UsedSteps;

StoredOutline
get_tree(const Stored *stored, const uint32 *frames)
{
	return stored->has_steps ? get_steps(stored, frames)
							 : get_outline(stored, frames, NOT_FOUND);
}

StoredOutline
outline_with_own_frames(const Stored *stored)
{
	uint32 *frames = raw_array(uint32, stored->frames);

	for (uint32 i = 0; i < stored->frames; i++)
		frames[i] = i + 1;
	return get_tree(stored, frames);
}

/* Lists the distinct steps, and returns each node's place in that list. */
static uint32 *
find_steps(const StoredOutline *tree, uint32 stack_count, UsedSteps *steps)
{
	const Outline *outline = &tree->outline;
	uint32 *parents = outline_parents(outline);
	uint32 *places = raw_array(uint32, outline->count);
	bool *is_stack = new_array(bool, outline->count);
	IdMap known = {0};

	for (uint32 i = 0; i < stack_count; i++)
		is_stack[tree->stacks[i]] = true;

	/* Until a node is reached, its item of places has its context. */
	if (outline->count > 1)
		places[ROOT + 1] = context_below(0);
	for (uint32 n = ROOT + 1; n < outline->count; n++)
	{
		uint32 frame = outline->frames[n];
		uint32 end = outline->ends[n];
		uint32 code = frame << FLAG_BITS | (is_stack[n] ? IS_STACK : 0);
		uint32 *place;

		CHECK_FOR_INTERRUPTS();
		if (end > n + 1)
		{
			code |= HAS_CHILDREN;
			places[n + 1] = context_below(frame);
		}
		if (end < outline->ends[parents[n]])
		{
			code |= HAS_SIBLING;
			places[end] = context_after(frame);
		}
		place = idmap_slot(&known, id_pair(places[n], code));
		if (*place >= steps->count) /* it is NOT_FOUND */
		{
			*place = steps->count;
			VECTOR_PUSH(*steps) = (UsedStep){places[n], code};
		}
		steps->items[*place].uses++;
		places[n] = *place;
	}
	pfree(parents);
	pfree(is_stack);
	return places;
}

static int
compare_steps(uint32 first, uint32 second, const void *steps)
{
	const UsedStep *a = (const UsedStep *) steps + first;
	const UsedStep *b = (const UsedStep *) steps + second;

	DECIDE_BY(COMPARE(a->context, b->context));
	DECIDE_BY(COMPARE(b->uses, a->uses));
	return COMPARE(a->code, b->code);
}

/* Writes each context's steps, and sets their ranks. */
static void
put_table(StringInfo out, UsedSteps *steps, uint32 contexts)
{
	uint32 *order = sorted_ids(steps->count, compare_steps, steps->items);
	uint32 *counts = new_array(uint32, contexts);

	for (uint32 i = 0; i < steps->count; i++)
	{
		UsedStep *step = &steps->items[order[i]];

		step->rank = counts[step->context]++;
	}
	for (uint32 context = 0; context < contexts; context++)
		put_uint(out, counts[context]);
	for (uint32 i = 0; i < steps->count; i++)
	{
		const UsedStep *step = &steps->items[order[i]];
		uint32 from = step->rank == 0
						  ? frame_of_context(step->context)
						  : steps->items[order[i - 1]].code >> FLAG_BITS;
		int64 distance = (int64) (step->code >> FLAG_BITS) - from;

		put_uint(out, zigzag(distance) << FLAG_BITS | (step->code & FLAGS));
	}
}

void
put_steps(StringInfo out, const Stored *stored)
{
	StoredOutline tree = outline_with_own_frames(stored);
	UsedSteps steps = {0};
	uint32 *places = find_steps(&tree, stored->stacks, &steps);
	StringInfo excess = makeStringInfo();

	put_table(out, &steps, count_contexts(stored));
	put_uint(out, stored->stacks > 0 && tree.stacks[0] == ROOT);
	for (uint32 n = ROOT + 1; n < tree.outline.count; n++)
	{
		uint32 rank = steps.items[places[n]].rank;

		appendStringInfoCharMacro(out, (char) Min(rank, FAR_RANK));
		if (rank >= FAR_RANK)
			put_uint(excess, rank - FAR_RANK);
	}
	append_str(out, str_of_buffer(excess));
	pfree(places);
	stored_outline_free(&tree);
}

/*
 * The steps as the decoder takes them.  Each node waits for the step of the one
 * before, so the table is kept small for the processor's cache.  A frame has a
 * center there, which holds the caller's number for it.  The steps below the
 * frame follow the center, and those after it precede it, in reverse.  A step's
 * code has its frame's center in place of the frame.
 */
#define IS_CENTER (1U << 31)

StaticAssertDecl(2 * MAX_ITEMS < IS_CENTER >> FLAG_BITS, "no room for flags");

typedef struct StepTable
{
	uint32 count;
	uint32 *items;
} StepTable;

/* Where the step of this rank is, below the frame of a center or after it. */
static inline int64
place_of_step(uint32 center, bool is_below, int64 rank)
{
	return (int64) center + is_below + (rank ^ ((int64) is_below - 1));
}

static StepTable
get_table(ByteReader *reader, const Stored *stored, const uint32 *frames)
{
	ByteReader in = *reader;
	uint32 contexts = count_contexts(stored);
	uint32 *counts = raw_array(uint32, contexts);
	uint32 *centers = raw_array(uint32, stored->frames + 1);
	uint32 steps = 0;
	uint32 *items;

	for (uint32 context = 0; context < contexts; context++)
	{
		uint32 frame = frame_of_context(context);

		if (context == context_below(frame))
			centers[frame] = steps + frame;
		counts[context] =
			get_below(&in, stored->nodes - steps + 1, "count of steps");
		steps += counts[context];
	}
	items = raw_array(uint32, steps + stored->frames + 1);
	items[centers[0]] = IS_CENTER;
	for (uint32 frame = 1; frame <= stored->frames; frame++)
		items[centers[frame]] = IS_CENTER + frames[frame - 1];
	for (uint32 context = 0; context < contexts; context++)
	{
		uint64 frame = frame_of_context(context);
		uint32 center = centers[frame];
		bool is_below = context == context_below(frame);

		CHECK_FOR_INTERRUPTS();
		for (uint32 rank = 0; rank < counts[context]; rank++)
		{
			uint64 code = get_uint(&in);

			frame += (uint64) unzigzag(code >> FLAG_BITS);
			corrupt_unless(frame - 1 < stored->frames, "frame of a stack");
			items[place_of_step(center, is_below, rank)] =
				centers[frame] << FLAG_BITS | (code & FLAGS);
		}
	}
	pfree(counts);
	pfree(centers);
	*reader = in;
	return (StepTable){steps + stored->frames + 1, items};
}

/* An ancestor whose next sibling is still to come, or the root. */
typedef struct Unfinished
{
	uint32 node;
	uint32 depth;
	uint32 center;
} Unfinished;

/*
 * A last child ends where its nearest unfinished ancestor does.  So it gets
 * that ancestor in place of its end, for resolve_ends() to replace.
 */
static void
get_nodes(ByteReader *in, const Stored *stored, StepTable table,
		  StoredOutline *tree)
{
	uint32 *restrict frames = tree->outline.frames;
	uint32 *restrict ends = tree->outline.ends;
	uint32 *restrict stack = tree->stacks;
	const uint32 *last_stack = stack + stored->stacks;
	Unfinished *unfinished = /* the first is read if the tree ends early */
		new_array(Unfinished, Min(stored->nodes, MAX_STACK_DEPTH) + 2);
	Unfinished *restrict top = unfinished + 1;
	uint32 nodes = stored->nodes;
	uint32 center = nodes > 0 ? 0 : NOT_FOUND;
	bool is_below = true;
	uint32 depth = 1;
	const uint8 *ranks;

	*top = (Unfinished){ROOT, 0, NOT_FOUND};
	*stack = ROOT;
	stack += get_below(in, 2, "stack");
	corrupt_unless(nodes <= bytes_left(in), "count of nodes");
	ranks = in->at;
	in->at += nodes;
	for (uint32 n = ROOT + 1; n <= nodes; n++)
	{
		Unfinished older = *top;
		int64 rank = ranks[n - 1];
		uint64 place;
		uint32 code;
		bool has_sibling;
		bool climbs;
		uint32 nearest;

		if (unlikely(rank == FAR_RANK))
			rank += get_below(in, table.count, "stack");
		place = place_of_step(center, is_below, rank);
		corrupt_unless(place < table.count && table.items[place] < IS_CENTER &&
						   depth <= MAX_STACK_DEPTH && stack <= last_stack,
					   "stack");
		code = table.items[place];
		center = code >> FLAG_BITS;
		is_below = code & HAS_CHILDREN;
		has_sibling = code & HAS_SIBLING;
		climbs = !(code & (HAS_CHILDREN | HAS_SIBLING));

		frames[n] = table.items[center] - IS_CENTER;
		*stack = n;
		stack += code & IS_STACK;
		nearest = either(has_sibling, n, older.node);
		ends[n] = nearest;
		ends[nearest] = n + 1;

		top[1] = (Unfinished){n, depth, center};
		top += is_below + has_sibling - 1;
		center = either(climbs, older.center, center);
		depth = either(climbs, older.depth, depth + is_below);
	}
	corrupt_unless(center == NOT_FOUND && stack == last_stack &&
					   bytes_left(in) == 0,
				   "end of stacks");
	pfree(unfinished);
}

/* Going backwards, no item is read after it was written, which is faster. */
static void
resolve_ends(Outline *outline)
{
	uint32 *ends = outline->ends;

	CHECK_FOR_INTERRUPTS();
	for (uint32 n = outline->count - 1; n > ROOT; n--)
		ends[n] = ends[either(ends[n] < n, ends[n], n)];
}

StoredOutline
get_steps(const Stored *stored, const uint32 *frames)
{
	Str section = unpack_section(stored, SECTION_STACKS);
	ByteReader in = byte_reader(section);
	StoredOutline tree;
	StepTable table;

	/* Every node takes a byte, which bounds what is allocated. */
	corrupt_unless(stored->nodes <= section.len, "count of nodes");
	table = get_table(&in, stored, frames);
	tree = (StoredOutline){outline_create(stored->nodes + 1),
						   raw_array(uint32, stored->stacks + 1)};
	get_nodes(&in, stored, table, &tree);
	resolve_ends(&tree.outline);
	pfree(table.items);
	str_free(section);
	return tree;
}
