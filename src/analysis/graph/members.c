/*
 * members.c
 *		The nodes of outlines for which one node of a call tree stands.
 */
#include "analysis/graph/members.h"

/* How many members ahead of the current one a loop asks for their nodes. */
#define PREFETCH_DISTANCE 24

/* In an inverted graph, a node of an outline has this instead of its weight. */
typedef struct Link
{
	uint32 slot;	 /* its group and side; see slot_of() */
	uint32 distance; /* back to its caller */
} Link;

StaticAssertDecl(sizeof(Link) == sizeof(int64), "a link must replace a weight");

typedef union Member
{
	/* The callees of a node, which are those from this one up to the end. */
	struct
	{
		const Outline *outline;
		uint32 node;
		uint32 end;
	};

	/* In an inverted graph, a stack and the next of its frames. */
	struct
	{
		const Link *link;
		int64 weight;
	};
} Member;

/* What has been sorted into one group. */
typedef struct Bin
{
	Weights total;
	uint32 count;
	Member *next; /* the place for its next member */
} Bin;

struct Opener
{
	const CallTree *t;
	Outlines outlines;
	bool inverted;

	/* By group.  One more, which is no child's, takes the members that end. */
	Bin *bins;
	uint32 no_group;
	VECTOR(uint32) used_bins;
	Branches branches;

	/* The members after their move, and the bin of each. */
	Member *moved;
	uint32 *bin_of;
	uint32 capacity;
};

Opener *
opener_create(const CallTree *t, Outlines outlines, bool inverted)
{
	Opener *o = palloc(sizeof(Opener));

	*o = (Opener){t, outlines, inverted, new_array(Bin, t->groups.count + 1),
				  t->groups.count};
	return o;
}

/* Makes room for so many moved members, and keeps the first few. */
static void
reserve(Opener *o, uint32 needed, uint32 kept)
{
	Member *moved;

	if (needed <= o->capacity)
		return;
	o->capacity = Max(needed, 2 * o->capacity);
	moved = raw_array(Member, o->capacity);
	if (o->moved)
	{
		memcpy(moved, o->moved, kept * sizeof(Member));
		pfree(o->moved);
		pfree(o->bin_of);
	}
	o->moved = moved;
	o->bin_of = raw_array(uint32, o->capacity);
}

static inline void
add_to_bin(Opener *o, uint32 number, int side, int64 weight)
{
	Bin *bin = &o->bins[number];

	if (unlikely(bin->count++ == 0))
		VECTOR_PUSH(o->used_bins) = number;
	bin->total.side[side] += weight;
}

/* Unless it is inlined early, GCC sees no effect in a call, and drops it. */
static pg_attribute_always_inline void
prefetch_node(const Outline *outline, uint32 node)
{
	__builtin_prefetch(&outline->ends[node]);
	__builtin_prefetch(&outline->frames[node]);
	__builtin_prefetch(&outline->before[node]);
}

/*
 * Lists the callees of the members, each as its own node and end, and returns
 * their number.  The list is a queue, to which a callee adds its next sibling.
 * If a callee collapses into its caller, its own callees take its place.
 */
static uint32
list_callees(Opener *o, Members members, uint32 collapsing)
{
	uint32 count = 0;

	reserve(o, members.count + 1, 0);
	for (uint32 i = 0; i < members.count; i++)
	{
		o->moved[count] = members.items[i];
		count += members.items[i].node < members.items[i].end;
		prefetch_node(members.items[i].outline, members.items[i].node);
	}
	pfree(members.items);
	for (uint32 i = 0; i < count; i++)
	{
		Member callee = o->moved[i];
		const Outline *outline = callee.outline;
		uint32 end = outline->ends[callee.node];

		CHECK_FOR_INTERRUPTS();
		if (unlikely(count == o->capacity))
			reserve(o, count + 1, count);
		if (collapsing != NOT_FOUND &&
			o->t->group_of[outline->frames[callee.node]] == collapsing)
			end = callee.node + 1;
		o->moved[i].end = end;
		o->moved[count] = (Member){{outline, end, callee.end}};
		count += end < callee.end;
		prefetch_node(outline, end);
	}
	return count;
}

static uint32
move_to_callees(Opener *o, Members members, uint32 parent_group)
{
	uint32 collapsing = calltree_collapses(o->t) ? parent_group : NOT_FOUND;
	uint32 count = list_callees(o, members, collapsing);
	const uint32 *group_of = o->t->group_of;

	for (uint32 i = 0; i < count; i++)
	{
		Member *callee = &o->moved[i];
		const Outline *outline = callee->outline;
		int64 total =
			outline->before[callee->end] - outline->before[callee->node];
		uint32 group = group_of[outline->frames[callee->node]];

		o->bin_of[i] =
			either((total == 0) | (group == collapsing), o->no_group, group);
		add_to_bin(o, o->bin_of[i], outline->side, total);
		callee->node++;
	}
	return count;
}

static inline uint32
slot_of(uint32 group, int side)
{
	return 2 * group + side;
}

/*
 * Stacks that differed only in the lines of frames that they have climbed past
 * are now neighbors with the same link.  They become one member.
 */
static uint32
move_to_callers(Opener *o, Members members)
{
	const Member *items = members.items;
	const Link *previous = NULL;
	uint32 count = 0;
	int64 sum = 0;

	reserve(o, members.count, 0);
	for (uint32 i = 0; i < members.count; i++)
	{
		bool is_new = items[i].link != previous;

		__builtin_prefetch(items[i].link);
		sum = (sum & ((int64) is_new - 1)) + items[i].weight;
		count += is_new;
		previous = items[i].link;
		o->moved[count - 1] = (Member){.link = previous, .weight = sum};
	}
	for (uint32 i = 0; i < count; i++)
	{
		Member *stack = &o->moved[i];
		Link link = *stack->link;

		__builtin_prefetch(
			o->moved[Min(i + PREFETCH_DISTANCE, count - 1)].link);
		stack->link -= link.distance;
		o->bin_of[i] = link.slot / 2;
		add_to_bin(o, link.slot / 2, link.slot % 2, stack->weight);
	}
	return count;
}

/*
 * Empties the bins into branches.  An inverted graph never has more members
 * than before, so its children share the array of their parent.
 */
static void
sort_moved(Opener *o, uint32 count, Member *shared)
{
	Member *ended = NULL;

	o->branches.count = 0;
	for (uint32 i = 0; i < o->used_bins.count; i++)
	{
		uint32 group = o->used_bins.items[i];
		Bin *bin = &o->bins[group];
		Member *items = o->inverted ? shared : raw_array(Member, bin->count);

		if (o->inverted)
			shared += bin->count;
		if (group == o->no_group)
			ended = items;
		else
			VECTOR_PUSH(o->branches) =
				(Branch){group, bin->total, {items, bin->count}};
		*bin = (Bin){.next = items};
	}
	o->used_bins.count = 0;
	for (uint32 i = 0; i < count; i++)
		*o->bins[o->bin_of[i]].next++ = o->moved[i];
	if (ended && !o->inverted)
		pfree(ended);
}

Branches
open_members(Opener *o, Members members, uint32 group)
{
	CHECK_FOR_INTERRUPTS();
	if (o->inverted)
		sort_moved(o, move_to_callers(o, members), members.items);
	else
		sort_moved(o, move_to_callees(o, members, group), NULL);
	return o->branches;
}

static uint32
count_stacks(const Outline *outline)
{
	uint32 count = 0;

	CHECK_FOR_INTERRUPTS();
	for (uint32 n = ROOT + 1; n < outline->count; n++)
		count += outline_self(outline, n) != 0;
	return count;
}

/*
 * Replaces an outline's weights by links, and appends a member for each stack.
 * There must be room for one more.
 */
static void
link_outline(const Opener *o, const Outline *outline, Members *members)
{
	const Outline from = *outline; /* a copy stays in registers */
	const uint32 *group_of = o->t->group_of;
	uint32 *parents = outline_parents(outline);
	Link *links = (Link *) outline->before;
	Member *next = members->items + members->count;

	for (uint32 n = ROOT + 1; n < from.count; n++)
	{
		int64 self = outline_self(&from, n);

		*next = (Member){.link = &links[n], .weight = self};
		next += self != 0;
		links[n] = (Link){slot_of(group_of[from.frames[n]], from.side),
						  n - parents[n]};
	}
	links[ROOT] = (Link){slot_of(o->no_group, from.side), 0};
	members->count = next - members->items;

	for (uint32 n = ROOT + 1; calltree_collapses(o->t) && n < from.count; n++)
	{
		if (links[n].slot == links[parents[n]].slot)
			links[n].distance += links[parents[n]].distance;
	}
	pfree(parents);
}

Members
root_members(Opener *o)
{
	uint32 room = o->outlines.count + 1;
	Members members = {0};

	for (uint32 i = 0; o->inverted && i < o->outlines.count; i++)
		room += count_stacks(&o->outlines.items[i]);
	members.items = raw_array(Member, room);
	for (uint32 i = 0; i < o->outlines.count; i++)
	{
		const Outline *outline = &o->outlines.items[i];

		if (o->inverted)
			link_outline(o, outline, &members);
		else
			members.items[members.count++] =
				(Member){{outline, ROOT + 1, outline->count}};
	}
	return members;
}
