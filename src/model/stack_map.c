/*
 * stack_map.c
 *		Copies stacks to another profile, or within one, applying a rule.
 */
#include "model/stack_map.h"

#include "model/cut_outline.h"

/*
 * A memo entry is a frame or node of the target, shifted left by FLAG_BITS,
 * plus flags.  For a node, the flags say whether any frame on its path is
 * ignored or is in focus.
 */
#define IS_KNOWN 0x8
#define FLAG_BITS 4
#define RULE_FLAGS (FRAME_HIDDEN | FRAME_IGNORED | FRAME_IN_FOCUS)

StaticAssertDecl(MAX_ITEMS < PG_UINT32_MAX >> FLAG_BITS, "no room for flags");

StackMap *
stack_map_create(const Profile *from, Profile *to, bool details, StackRule rule)
{
	StackMap *map = new_array(StackMap, 1);

	*map = (StackMap){from, to, details, rule};
	memo_set(&map->nodes, ROOT, ROOT << FLAG_BITS | IS_KNOWN);
	return map;
}

void
stack_map_free(StackMap *map)
{
	memo_free(&map->strings);
	memo_free(&map->frames);
	memo_free(&map->nodes);
	VECTOR_FREE(map->path);
	pfree(map);
}

StringId
map_string(StackMap *map, StringId id)
{
	StringId mapped;

	if (id == NO_STRING || map->from == map->to)
		return id;
	mapped = memo_get(&map->strings, id);
	if (mapped != NOT_KNOWN)
		return mapped;
	return memo_set(&map->strings, id,
					profile_string(map->to, string_at(map->from, id)));
}

static pg_noinline uint32
judge_new_frame(StackMap *map, uint32 number)
{
	Frame frame = *frame_at(map->from, number);
	uint32 flags = IS_KNOWN;

	if (map->from == map->to && map->details && !map->rule.judge)
		return memo_set(&map->frames, number, number << FLAG_BITS | flags);
	if (!map->details)
		frame.stand_ins = frame.abs_path = frame.attributes = 0;
	frame.name = map_string(map, frame.name);
	frame.file = map_string(map, frame.file);
	frame.module = map_string(map, frame.module);
	frame.abs_path = map_string(map, frame.abs_path);
	frame.attributes = map_string(map, frame.attributes);
	if (map->rule.judge)
		flags |= map->rule.judge(map->to, &frame, map->rule.state);
	return memo_set(&map->frames, number,
					profile_frame(map->to, frame) << FLAG_BITS | flags);
}

static inline uint32
judge_frame(StackMap *map, uint32 number)
{
	uint32 answer = memo_get(&map->frames, number);

	return answer != NOT_KNOWN ? answer : judge_new_frame(map, number);
}

uint32
map_frame(StackMap *map, uint32 frame)
{
	return judge_frame(map, frame) >> FLAG_BITS;
}

/* A node's flags, from the entries of its parent and its frame. */
static inline uint32
flags_below(uint32 parent, uint32 frame)
{
	return (parent | frame) & (IS_KNOWN | FRAME_IGNORED | FRAME_IN_FOCUS);
}

/* Whether that node is one of the target.  If not, its parent stands for it. */
static inline bool
adds_node(const StackMap *map, uint32 parent, uint32 frame)
{
	uint32 flags = flags_below(parent, frame);
	bool is_cut =
		(map->rule.focus == FOCUS_CALLEES && !(flags & FRAME_IN_FOCUS)) ||
		(map->rule.focus == FOCUS_CALLERS && (parent & FRAME_IN_FOCUS));

	return !is_cut && !(frame & FRAME_HIDDEN) && !(flags & FRAME_IGNORED);
}

/* The memo entry for that node. */
static inline uint32
extend(StackMap *map, uint32 parent, uint32 frame)
{
	uint32 node = parent >> FLAG_BITS;

	if (adds_node(map, parent, frame))
		node = profile_call(map->to, node, frame >> FLAG_BITS);
	return node << FLAG_BITS | flags_below(parent, frame);
}

/* The same, for a rule that expands frames. */
static uint32
expand(StackMap *map, uint32 parent, uint32 frame)
{
	uint32 node = map->rule.expand(map->to, parent >> FLAG_BITS,
								   frame >> FLAG_BITS, map->rule.state);

	return node << FLAG_BITS | IS_KNOWN;
}

/* Climbs to the nearest node that is known, and maps those below it. */
static pg_noinline uint32
map_new_stack(StackMap *map, uint32 node)
{
	const Tree *tree = &map->from->stacks;
	uint32 answer;

	CHECK_FOR_INTERRUPTS();
	map->path.count = 0;
	while ((answer = memo_get(&map->nodes, node)) == NOT_KNOWN)
	{
		VECTOR_PUSH(map->path) = node;
		node = tree->nodes.items[node].parent;
	}
	while (map->path.count > 0)
	{
		uint32 frame;

		node = map->path.items[--map->path.count];
		frame = judge_frame(map, tree->nodes.items[node].frame);
		answer = unlikely(map->rule.expand) ? expand(map, answer, frame)
											: extend(map, answer, frame);
		memo_set(&map->nodes, node, answer);
	}
	return answer;
}

static inline bool
is_kept(const StackMap *map, uint32 flags)
{
	uint32 needed = map->rule.focus == FOCUS_NONE ? 0 : FRAME_IN_FOCUS;

	return (flags & (FRAME_IGNORED | needed)) == needed;
}

/* What a stack becomes that is not kept as it is. */
static inline uint32
unless_kept(const StackMap *map, uint32 stack)
{
	return map->rule.focus == FOCUS_SHARES && stack != DROPPED ? ROOT : DROPPED;
}

void
map_stacks(StackMap *map, const uint32 *stacks, uint32 count, uint32 *mapped)
{
	for (uint32 i = 0; i < count; i++)
	{
		uint32 answer = stacks[i] == DROPPED ? FRAME_IGNORED
											 : memo_get(&map->nodes, stacks[i]);

		if (unlikely(answer == NOT_KNOWN))
			answer = map_new_stack(map, stacks[i]);
		mapped[i] = is_kept(map, answer) ? answer >> FLAG_BITS
										 : unless_kept(map, stacks[i]);
	}
}

/* The rule is not asked about a node without weight, which gets any answer. */
static inline uint32
judge_node(StackMap *map, const Outline *outline, uint32 node)
{
	uint32 answer = memo_get(&map->frames, outline->frames[node]);

	if (unlikely(answer == NOT_KNOWN) && outline_total(outline, node) != 0)
		return judge_new_frame(map, outline->frames[node]);
	return answer;
}

/*
 * Gives an outline the target's frames, writes their flags by node, and returns
 * all that occur.  A node without weight may get any frame.
 */
static uint32
judge_outline(StackMap *map, Outline outline, uint8 *flags)
{
	uint32 all = 0;

	CHECK_FOR_INTERRUPTS();
	for (uint32 n = ROOT + 1; n < outline.count; n++)
	{
		uint32 answer = judge_node(map, &outline, n);

		outline.frames[n] = answer >> FLAG_BITS;
		flags[n] = answer & RULE_FLAGS;
		all |= answer;
	}
	return all & RULE_FLAGS;
}

/* What happens to a node.  Each has all bits set for yes, and none for no. */
typedef struct Fate
{
	int8 gives_way; /* its parent stands for it */
	int8 is_kept;
} Fate;

/*
 * Takes the weight from the stacks that are not kept, and the frame from the
 * nodes that give way.  Flags are too irregular to predict, so a table takes
 * the place of branches.
 */
static void
apply_flags(const StackMap *map, Outline outline, const uint8 *flags)
{
	Fate fates[RULE_FLAGS + 1][RULE_FLAGS + 1]; /* by parent and frame */
	int64 whole = outline_total(&outline, ROOT);
	int64 kept = is_kept(map, 0) ? outline_self(&outline, ROOT) : 0;
	uint32 in_focus_until = 0;
	uint32 ignored_until = 0;

	for (uint32 parent = 0; parent <= RULE_FLAGS; parent++)
	{
		for (uint32 frame = 0; frame <= RULE_FLAGS; frame++)
			fates[parent][frame] =
				(Fate){adds_node(map, parent, frame) ? 0 : -1,
					   is_kept(map, flags_below(parent, frame)) ? -1 : 0};
	}
	for (uint32 n = ROOT + 1; n < outline.count; n++)
	{
		uint32 parent = (n < in_focus_until) * FRAME_IN_FOCUS |
						(n < ignored_until) * FRAME_IGNORED;
		uint32 own = flags[n];
		uint32 end = outline.ends[n];
		Fate fate = fates[parent][own];
		int64 weight = outline_self(&outline, n) & fate.is_kept;

		in_focus_until = Max(in_focus_until, end * !!(own & FRAME_IN_FOCUS));
		ignored_until = Max(ignored_until, end * !!(own & FRAME_IGNORED));
		outline.frames[n] |= NOT_FOUND & fate.gives_way;
		outline.before[n] = kept;
		kept += weight;
	}
	outline.before[outline.count] = kept;
	if (map->rule.focus == FOCUS_SHARES)
	{
		for (uint32 n = ROOT + 1; n <= outline.count; n++)
			outline.before[n] += whole - kept;
	}
}

/* Moves the weight of each node without a frame to the nearest that has one. */
static void
hand_up_weights(Outline outline)
{
	uint32 *owners = outline_parents(&outline); /* each is set in its turn */
	int64 *self = outline.before;				/* likewise */
	int64 sum = 0;

	self[ROOT] = outline_self(&outline, ROOT);
	for (uint32 n = ROOT + 1; n < outline.count; n++)
	{
		uint32 gives_way = -(uint32) (outline.frames[n] == NOT_FOUND);
		uint32 owner = n ^ ((n ^ owners[owners[n]]) & gives_way);
		int64 weight = outline_self(&outline, n);

		owners[n] = owner;
		self[n] = 0;
		self[owner] += weight;
	}
	for (uint32 n = ROOT; n < outline.count; n++)
	{
		sum += self[n];
		outline.before[n] = sum - self[n];
	}
	pfree(owners);
}

/* Lists the outermost nodes in focus, and counts them. */
static uint32
find_focus(StackMap *map, Outline outline, uint32 *nodes)
{
	uint32 listed = 0;
	uint32 count = 0;
	uint32 until = 0;

	CHECK_FOR_INTERRUPTS();
	for (uint32 n = ROOT + 1; n < outline.count; n++)
	{
		nodes[listed] = n;
		listed += !!(judge_node(map, &outline, n) & FRAME_IN_FOCUS);
	}
	for (uint32 i = 0; i < listed; i++)
	{
		uint32 n = nodes[i];

		nodes[count] = n;
		count += n >= until;
		until = Max(until, outline.ends[n]);
	}
	return count;
}

/*
 * Leaves only the callers or callees, which are mostly a small part.  All the
 * other passes then have less to do.
 */
static void
cut_at_focus(StackMap *map, Outline *outline)
{
	uint32 *nodes = raw_array(uint32, outline->count);
	uint32 count = find_focus(map, *outline, nodes);
	Outline cut = map->rule.focus == FOCUS_CALLERS
					  ? outline_above(outline, nodes, count)
					  : outline_below(outline, nodes, count);

	outline_free(outline);
	*outline = cut;
	pfree(nodes);
}

bool
map_outline(StackMap *map, Outline *outline)
{
	bool cuts =
		map->rule.focus == FOCUS_CALLERS || map->rule.focus == FOCUS_CALLEES;
	bool changes_stacks;
	uint8 *flags;
	uint32 all;

	if (cuts)
		cut_at_focus(map, outline);
	flags = raw_array(uint8, outline->count);
	all = judge_outline(map, *outline, flags);
	Assert(!cuts || (all & ~FRAME_IN_FOCUS) == 0);
	changes_stacks = !cuts && (all != 0 || map->rule.focus != FOCUS_NONE);
	if (changes_stacks)
		apply_flags(map, *outline, flags);

	/*
	 * Any other node that gives way has no weight, or is cut off with all else
	 * below its owner.
	 */
	if (all & FRAME_HIDDEN)
		hand_up_weights(*outline);
	pfree(flags);
	return changes_stacks;
}

void
drop_stacks(StackMap *map, uint32 *stacks, uint32 count)
{
	const TreeNode *nodes = map->from->stacks.nodes.items;
	uint32 total = map->from->stacks.nodes.count;
	bool *used = new_array(bool, total);
	uint8 *flags = new_array(uint8, total);

	/* The rule is not asked about frames that no stack has. */
	for (uint32 i = 0; i < count; i++)
	{
		if (stacks[i] != DROPPED)
			used[stacks[i]] = true;
	}
	tree_mark_ancestors(&map->from->stacks, used);
	for (uint32 n = ROOT + 1; n < total; n++)
	{
		CHECK_FOR_INTERRUPTS();
		if (used[n])
			flags[n] =
				flags[nodes[n].parent] | (judge_frame(map, nodes[n].frame) &
										  (FRAME_IGNORED | FRAME_IN_FOCUS));
	}
	for (uint32 i = 0; i < count; i++)
	{
		if (stacks[i] != DROPPED && !is_kept(map, flags[stacks[i]]))
			stacks[i] = unless_kept(map, stacks[i]);
	}
	pfree(used);
	pfree(flags);
}
