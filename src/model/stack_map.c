/*
 * stack_map.c
 *		Copies stacks to another profile, or within one, applying a rule.
 */
#include "model/stack_map.h"

/*
 * A memo entry is a frame or node of the target, shifted left by FLAG_BITS,
 * plus flags.  For a node, the flags say whether any frame on its path is
 * ignored or is in focus.
 */
#define IS_KNOWN 0x8
#define FLAG_BITS 4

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

void
map_stacks(StackMap *map, const uint32 *stacks, uint32 count, uint32 *mapped)
{
	for (uint32 i = 0; i < count; i++)
	{
		uint32 answer = stacks[i] == DROPPED ? FRAME_IGNORED
											 : memo_get(&map->nodes, stacks[i]);

		if (unlikely(answer == NOT_KNOWN))
			answer = map_new_stack(map, stacks[i]);
		mapped[i] = is_kept(map, answer) ? answer >> FLAG_BITS : DROPPED;
	}
}

/* A node of an outline whose descendants are being mapped. */
typedef struct OpenNode
{
	uint32 end;	  /* in the source */
	uint32 entry; /* like a memo's, with a node of the new outline */
} OpenNode;

/*
 * Ends a node of the new outline, which has so many nodes, and returns their
 * number.  That is one less if the node was left without any weight.
 */
static inline uint32
close_node(Outline *outline, const int64 *self, uint32 node, uint32 count)
{
	outline->ends[node] = count;
	return count - (node == count - 1 && self[node] == 0);
}

/*
 * The new outline overwrites only nodes that have been read.  Until the end,
 * its array of running sums holds each node's own weight.
 */
void
map_outline(StackMap *map, Outline *outline)
{
	Outline o = *outline; /* a copy stays in registers */
	OpenNode *path = raw_array(OpenNode, Min(o.count, MAX_STACK_DEPTH + 1));
	OpenNode *top = path;
	int64 *self = o.before;
	int64 sum = 0;
	uint32 count = ROOT + 1;

	*top = (OpenNode){PG_UINT32_MAX, ROOT << FLAG_BITS};
	self[ROOT] = is_kept(map, 0) ? outline_self(&o, ROOT) : 0;
	for (uint32 n = ROOT + 1;;)
	{
		uint32 frame;
		uint32 node;
		int64 weight;

		CHECK_FOR_INTERRUPTS();
		for (; top->end <= n; top--)
		{
			node = top->entry >> FLAG_BITS;
			if (node != top[-1].entry >> FLAG_BITS)
				count = close_node(&o, self, node, count);
		}
		if (n == o.count)
			break;
		frame = outline_total(&o, n) == 0 ? FRAME_IGNORED
										  : judge_frame(map, o.frames[n]);
		if (frame & FRAME_IGNORED)
		{
			n = o.ends[n];
			continue;
		}
		weight = outline_self(&o, n);
		node = top->entry >> FLAG_BITS;
		if (adds_node(map, top->entry, frame))
		{
			node = count++;
			o.frames[node] = frame >> FLAG_BITS;
			self[node] = 0;
		}
		top[1] = (OpenNode){o.ends[n++],
							node << FLAG_BITS | flags_below(top->entry, frame)};
		top++;
		self[node] += is_kept(map, top->entry) ? weight : 0;
	}
	for (uint32 n = ROOT; n < count; n++)
	{
		sum += self[n];
		o.before[n] = sum - self[n];
	}
	o.before[count] = sum;
	outline->count = o.ends[ROOT] = count;
	outline->is_pruned = true;
	pfree(path);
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
			stacks[i] = DROPPED;
	}
	pfree(used);
	pfree(flags);
}
