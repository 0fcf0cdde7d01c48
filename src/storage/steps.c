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
 * sibling.  So the decoder needs no branch that depends on the shape of the
 * tree.  It keeps a stack of pending contexts: each node takes the last, and
 * adds one for its next sibling and one for its first child, if it has them.
 *
 * A node cannot be looked up until the one before it is known, and each lookup
 * waits for the cache.  So the nodes are cut into equal lanes, whose decoding
 * is interleaved.  The pending contexts at the start of each lane are stored
 * for that.
 */
#include "storage/steps.h"

/* The byte of a node with this rank or more.  The excess is listed later. */
#define FAR_RANK 255

#define LANES 4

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

/* Writes the contexts that are pending when this node is next. */
static void
put_lane_start(StringInfo out, const Outline *outline, uint32 start)
{
	uint32 context = context_below(0);
	uint32 parent_end = outline->count;
	uint32 depth = 1;

	for (uint32 n = ROOT + 1; n < start;)
	{
		uint32 end = outline->ends[n];

		if (end <= start)
		{
			context = context_after(outline->frames[n]);
			n = end;
			continue;
		}
		if (end < parent_end)
		{
			put_uint(out, depth);
			put_uint(out, context_after(outline->frames[n]));
		}
		context = context_below(outline->frames[n++]);
		parent_end = end;
		depth++;
	}
	if (start < outline->count)
	{
		put_uint(out, depth);
		put_uint(out, context);
	}
	put_uint(out, 0);
}

void
put_steps(StringInfo out, const Stored *stored, StoredOutline tree)
{
	UsedSteps steps = {0};
	uint32 *places = find_steps(&tree, stored->stacks, &steps);
	StringInfo excess = makeStringInfo();

	put_table(out, &steps, count_contexts(stored));
	put_uint(out, stored->stacks > 0 && tree.stacks[0] == ROOT);
	for (int lane = 1; lane < LANES; lane++)
		put_lane_start(out, &tree.outline,
					   ROOT + 1 + lane * (stored->nodes / LANES));
	for (uint32 n = ROOT + 1; n < tree.outline.count; n++)
	{
		uint32 rank = steps.items[places[n]].rank;

		appendStringInfoCharMacro(out, (char) Min(rank, FAR_RANK));
		if (rank >= FAR_RANK)
			put_uint(excess, rank - FAR_RANK);
	}
	append_str(out, str_of_buffer(excess));
	pfree(places);
}

/*
 * The steps as the decoder takes them, in a table that is kept small for the
 * processor's cache.  A frame has a center there, which holds the caller's
 * number for it.  The steps below the frame follow the center, and those after
 * it precede it, in reverse.  A step's code has its frame's center in place of
 * the frame.
 */
typedef struct StepTable
{
	uint32 count;
	uint32 *items;
	uint32 *centers; /* by frame */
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
	*reader = in;
	return (StepTable){steps + stored->frames + 1, items, centers};
}

/*
 * A pending context has the depth of its node in the high half.  The low half
 * is twice the center of its frame, plus 1 if the node comes below that.
 */
typedef uint64 Pending;

#define ONE_DEEPER (UINT64CONST(1) << 32)

/* This lies under a lane's pending contexts.  It is too deep to be taken. */
#define NONE_PENDING PG_UINT64_MAX

/* Pending contexts, of ascending depth. */
typedef struct Lane
{
	Pending *bottom; /* NONE_PENDING */
	Pending *top;
} Lane;

static uint32
max_depth(const Stored *stored)
{
	return Min(stored->nodes, MAX_STACK_DEPTH);
}

static Lane
empty_lane(const Stored *stored)
{
	Pending *bottom = raw_array(Pending, max_depth(stored) + 2);

	*bottom = NONE_PENDING;
	return (Lane){bottom, bottom};
}

static size_t
lane_bytes(Lane lane)
{
	return (lane.top - lane.bottom + 1) * sizeof(Pending);
}

static Lane
get_lane_start(ByteReader *in, const Stored *stored, StepTable table)
{
	Lane lane = empty_lane(stored);
	uint32 above = 0;
	uint32 depth;

	while ((depth = get_below(in, max_depth(stored) + 1, "stack depth")) > 0)
	{
		uint32 context = get_below(in, count_contexts(stored), "stack");
		uint32 frame = frame_of_context(context);

		corrupt_unless(depth > above, "stack depth");
		*++lane.top = depth * ONE_DEEPER + 2 * (uint64) table.centers[frame] +
					  (context == context_below(frame));
		above = depth;
	}
	return lane;
}

/*
 * A lane at work, whose last pending context is not in *top but beside it.  A
 * processor is slow to read back what it may or may not just have written.
 */
typedef struct Runner
{
	Pending *top;
	Pending last;
} Runner;

/*
 * Looks up the code of a lane's next node.  If the rank is far, the code's
 * place has the whole rank.
 */
static pg_attribute_always_inline Runner
take_step(Runner lane, StepTable table, Pending too_deep, uint8 rank,
		  uint32 *code)
{
	uint64 place = place_of_step((uint32) lane.last >> 1, lane.last & 1,
								 unlikely(rank == FAR_RANK) ? *code : rank);
	uint32 step;
	uint64 siblings;
	uint64 children;
	Pending earlier;
	Pending after;
	Pending added;

	corrupt_unless(lane.last < too_deep && place < table.count &&
					   table.items[place] < IS_CENTER,
				   "stack");
	earlier = lane.top[-1];
	*code = step = table.items[place];
	siblings = (step & HAS_SIBLING) / HAS_SIBLING;
	children = (step & HAS_CHILDREN) / HAS_CHILDREN;
	*lane.top = after = (lane.last & -ONE_DEEPER) | (step >> FLAG_BITS) << 1;
	added = after + children * (ONE_DEEPER + 1);
	return (Runner){lane.top + siblings + children - 1,
					earlier ^ ((earlier ^ added) & -(siblings | children))};
}

/* Returns the nodes' bytes, and puts each far rank in the place of its code. */
static const uint8 *
get_ranks(ByteReader *in, uint32 nodes, StepTable table, uint32 *codes)
{
	const uint8 *ranks = in->at;
	const uint8 *far = ranks;

	corrupt_unless(nodes <= bytes_left(in), "count of nodes");
	in->at += nodes;
	for (; (far = memchr(far, FAR_RANK, ranks + nodes - far)) != NULL; far++)
		codes[far - ranks] = FAR_RANK + get_below(in, table.count, "stack");
	corrupt_unless(bytes_left(in) == 0, "end of stacks");
	return ranks;
}

/* Takes all steps.  The last lane also has the nodes that are left over. */
static pg_noinline void
run_lanes(Lane *lanes, const Stored *stored, StepTable table,
		  const uint8 *ranks, uint32 *codes)
{
	Pending too_deep = (max_depth(stored) + 1) * ONE_DEEPER;
	size_t length = stored->nodes / LANES;
	Runner runners[LANES];

	for (int lane = 0; lane < LANES; lane++)
		runners[lane] = (Runner){lanes[lane].top, *lanes[lane].top};
	for (size_t i = 0; i < length; i++)
	{
#pragma GCC unroll 4
		for (size_t lane = 0, n = i; lane < LANES; lane++, n += length)
			runners[lane] =
				take_step(runners[lane], table, too_deep, ranks[n], &codes[n]);
	}
	for (size_t n = LANES * length; n < stored->nodes; n++)
		runners[LANES - 1] =
			take_step(runners[LANES - 1], table, too_deep, ranks[n], &codes[n]);
	for (int lane = 0; lane < LANES; lane++)
	{
		lanes[lane].top = runners[lane].top;
		*lanes[lane].top = runners[lane].last;
	}
}

/*
 * Decodes the code of each node but the root.  Each lane must end as the next
 * one starts, and the last with nothing pending, so the flags describe a tree.
 */
static void
get_codes(ByteReader *in, const Stored *stored, StepTable table, uint32 *codes)
{
	Lane lanes[LANES] = {empty_lane(stored)};
	Lane ends[LANES];

	/* The first node comes below the root, whose center is 0. */
	if (stored->nodes > 0)
		*++lanes[0].top = ONE_DEEPER + 1;
	for (int lane = 0; lane < LANES; lane++)
		ends[lane] = empty_lane(stored);
	for (int lane = 1; lane < LANES; lane++)
	{
		Lane start = lanes[lane] = get_lane_start(in, stored, table);

		memcpy(ends[lane - 1].bottom, start.bottom, lane_bytes(start));
		ends[lane - 1].top += start.top - start.bottom;
	}
	run_lanes(lanes, stored, table, get_ranks(in, stored->nodes, table, codes),
			  codes);
	for (int lane = 0; lane < LANES; lane++)
	{
		size_t bytes = lane_bytes(ends[lane]);

		corrupt_unless(
			lane_bytes(lanes[lane]) == bytes &&
				memcmp(lanes[lane].bottom, ends[lane].bottom, bytes) == 0,
			"end of stacks");
		pfree(lanes[lane].bottom);
		pfree(ends[lane].bottom);
	}
}

StepCodes
get_step_codes(const Stored *stored, const uint32 *frames)
{
	Str section = unpack_section(stored, SECTION_STACKS);
	ByteReader in = byte_reader(section);
	StepCodes result;
	StepTable table;

	/* Every node takes a byte, which bounds what is allocated. */
	corrupt_unless(stored->nodes <= section.len, "count of nodes");
	table = get_table(&in, stored, frames);
	result.table = table.items;
	result.root_is_stack = get_below(&in, 2, "stack");
	result.codes = raw_array(uint32, stored->nodes + 1);
	get_codes(&in, stored, table, result.codes + ROOT + 1);
	pfree(table.centers);
	str_free(section);
	return result;
}
