/*
 * members.c
 *		The nodes of outlines for which one node of a call tree stands.
 */
#include "analysis/graph/members.h"

#include "port/pg_bitutils.h"

/* How many members ahead of the current one a loop asks for their nodes. */
#define PREFETCH_DISTANCE 24

/* A count of units of at least this is instead an index into odd_weights. */
#define FIRST_ODD (1U << 31)

typedef union Member
{
	/* The callees of a node, which are those from this one up to the end. */
	struct
	{
		uint32 node;
		uint32 end : 31;
		uint32 side : 1;
	};

	/*
	 * In an inverted graph, the next node of a stack, and the stack's weight.
	 */
	struct
	{
		uint32 next;
		uint32 units;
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
	Packed *stacks;
	bool inverted;

	/*
	 * In an inverted graph, each packed node is replaced by a link.  That has
	 * its group and side, above the distance back to its caller.
	 */
	int distance_bits;
	IdMap
		far_callers; /* by node, if that distance is 0 because it is too far */
	VECTOR(int64) odd_weights; /* those that are not a small count of units */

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
opener_create(const CallTree *t, Packed *stacks, bool inverted)
{
	Opener *o = palloc(sizeof(Opener));

	*o = (Opener){t,
				  stacks,
				  inverted,
				  .distance_bits =
					  31 - (int) pg_ceil_log2_32(t->groups.count + 1),
				  .bins = new_array(Bin, t->groups.count + 1),
				  .no_group = t->groups.count};
	return o;
}

/* Makes room for "needed" moved members, and preserves the first "kept". */
static void
reserve(Opener *o, uint32 needed, uint32 kept)
{
	Member *moved;
	uint32 *bin_of;

	if (needed <= o->capacity)
		return;
	o->capacity = Max(needed, 2 * o->capacity);
	moved = raw_array(Member, o->capacity);
	bin_of = raw_array(uint32, o->capacity);
	if (o->moved)
	{
		memcpy(moved, o->moved, kept * sizeof(Member));
		memcpy(bin_of, o->bin_of, kept * sizeof(uint32));
		pfree(o->moved);
		pfree(o->bin_of);
	}
	o->moved = moved;
	o->bin_of = bin_of;
}

static inline void
add_to_bin(Opener *o, uint32 number, int side, int64 weight)
{
	Bin *bin = &o->bins[number];

	if (unlikely(bin->count++ == 0))
		VECTOR_PUSH(o->used_bins) = number;
	bin->total.side[side] += weight;
}

/*
 * Moves the members to their callees, and returns the number of those.  The
 * list is a queue, to which a callee adds its next sibling.  If a callee
 * collapses into its caller, its own callees take its place.
 */
static uint32
move_to_callees(Opener *o, Members members, uint32 parent_group)
{
	const Packed stacks = *o->stacks; /* a copy stays in registers */
	const uint32 *group_of = o->t->group_of;
	uint32 collapsing = calltree_collapses(o->t) ? parent_group : NOT_FOUND;
	uint32 count = 0;

	reserve(o, members.count + 1, 0);
	for (uint32 i = 0; i < members.count; i++)
	{
		o->moved[count] = members.items[i];
		count += members.items[i].node < members.items[i].end;
		__builtin_prefetch(&stacks.nodes.items[members.items[i].node]);
	}
	pfree(members.items);
	for (uint32 i = 0; i < count; i++)
	{
		Member callee = o->moved[i];
		PackedNode node = packed_node(&stacks, callee.node);
		uint32 group = group_of[node.frame];
		bool collapses = (group == collapsing) & (node.total != 0);
		uint32 end = callee.node + either(collapses, 1, node.size);
		uint32 bin = either(collapses | (node.total == 0), o->no_group, group);

		CHECK_FOR_INTERRUPTS();
		if (unlikely(count == o->capacity))
			reserve(o, count + 1, count);
		o->moved[i] = (Member){{callee.node + 1, end, callee.side}};
		o->moved[count] = (Member){{end, callee.end, callee.side}};
		count += end < callee.end;
		__builtin_prefetch(&stacks.nodes.items[end]);
		o->bin_of[i] = bin;
		add_to_bin(o, bin, callee.side, node.total);
	}
	return count;
}

/*
 * Moves the members to their callers, and returns how many remain.  Stacks that
 * differed only in the lines of frames that they have climbed past are now
 * neighbors with the same node, and become one member.
 */
static uint32
move_to_callers(Opener *o, Members members)
{
	const uint32 *links = o->stacks->nodes.items;
	int64 unit = o->stacks->unit;
	int bits = o->distance_bits;
	Member last = {.next = NOT_FOUND};
	uint32 count = 0;

	reserve(o, members.count, 0);
	for (uint32 i = 0; i < Min(PREFETCH_DISTANCE, members.count); i++)
		__builtin_prefetch(&links[members.items[i].next]);
	for (uint32 i = 0; i < members.count; i++)
	{
		Member stack = members.items[i];
		uint32 ahead = Min(i + PREFETCH_DISTANCE, members.count - 1);
		uint32 slot = links[stack.next] >> bits;
		uint32 distance = links[stack.next] - (slot << bits);
		int64 weight = likely(stack.units < FIRST_ODD)
						   ? stack.units * unit
						   : o->odd_weights.items[stack.units - FIRST_ODD];
		bool joins = (stack.next == last.next) &
					 ((uint64) stack.units + last.units < FIRST_ODD);

		__builtin_prefetch(&links[members.items[ahead].next]);
		stack.units += either(joins, last.units, 0);
		last = stack;
		stack.next = likely(distance > 0)
						 ? stack.next - distance
						 : idmap_find(&o->far_callers, stack.next);
		count += !joins;
		o->moved[count - 1] = stack;
		o->bin_of[count - 1] = slot / 2;
		add_to_bin(o, slot / 2, slot % 2, weight);
		o->bins[slot / 2].count -= joins;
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

/* By node, the nearest one above that it does not collapse into. */
static uint32 *
find_callers(const CallTree *t, const Outline *outline)
{
	uint32 *callers = outline_parents(outline);

	for (uint32 n = ROOT + 1; calltree_collapses(t) && n < outline->count; n++)
	{
		if (callers[n] != ROOT && t->group_of[outline->frames[n]] ==
									  t->group_of[outline->frames[callers[n]]])
			callers[n] = callers[callers[n]];
	}
	return callers;
}

static inline uint32
make_link(const Opener *o, uint32 group, int side, uint32 distance)
{
	return (2 * group + side) << o->distance_bits | distance;
}

/*
 * Replaces an outline's nodes by links, and appends a member for each stack.
 * There must be room for one more.
 */
static void
link_outline(Opener *o, uint32 number, Members *members)
{
	const Packed stacks = *o->stacks; /* a copy stays in registers */
	const uint32 *group_of = o->t->group_of;
	uint32 root = stacks.outlines.items[number].root;
	Outline outline = packed_outline(o->stacks, number);
	uint32 *callers = find_callers(o->t, &outline);
	uint32 *links = stacks.nodes.items + root;
	Member *next = members->items + members->count;

	for (uint32 n = ROOT + 1; n < outline.count; n++)
	{
		int64 self = outline_self(&outline, n);
		uint64 units = packed_units(&stacks, self);
		uint32 distance = n - callers[n];

		if (unlikely(units >= FIRST_ODD))
		{
			units = FIRST_ODD + o->odd_weights.count;
			VECTOR_PUSH(o->odd_weights) = self;
		}
		if (unlikely(distance >> o->distance_bits))
		{
			*idmap_slot(&o->far_callers, root + n) = root + callers[n];
			distance = 0;
		}
		*next = (Member){.next = root + n, .units = units};
		next += self != 0;
		links[n] =
			make_link(o, group_of[outline.frames[n]], outline.side, distance);
	}

	/* A member that gets here ends, so any distance but 0 will do. */
	links[ROOT] = make_link(o, o->no_group, outline.side, 1);
	members->count = next - members->items;
	pfree(callers);
	outline_free(&outline);
}

Members
root_members(Opener *o)
{
	const Packed *stacks = o->stacks;
	Members members = {raw_array(Member, o->inverted ? stacks->nodes.count
													 : stacks->outlines.count)};

	for (uint32 i = 0; i < stacks->outlines.count; i++)
	{
		PackedOutline outline = stacks->outlines.items[i];
		uint32 end = outline.root + packed_node(stacks, outline.root).size;

		if (o->inverted)
			link_outline(o, i, &members);
		else
			members.items[members.count++] =
				(Member){{outline.root + 1, end, outline.side}};
	}
	return members;
}
