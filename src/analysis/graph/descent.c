/*
 * descent.c
 *		Builds only as much of a call tree as a pruned flame graph can show.
 *
 * A node of the call tree stands for a set of nodes in the outlines, which are
 * its members.  Expanding it sorts their children into its own, by group.  No
 * child outweighs its parent, and pruning takes the heaviest first.  So once
 * max_rows nodes weigh at least some threshold, and all of those are expanded,
 * no other node can be kept, and what is below the others does not matter.
 *
 * In an inverted graph, a member is a stack and how far it has been climbed.
 */
#include "analysis/graph/descent.h"

/* Of any box that has weight. */
#define LEAST_WORTH (1.0 / MAX_STACK_DEPTH)

typedef struct Member
{
	uint32 outline;
	uint32 node;
	int64 weight;
} Member;

typedef VECTOR(Member) Members;

typedef struct Descent
{
	CallTree *t;
	const Outline *outlines;
	uint32 **parents; /* by outline, if inverted */

	/* By node of the call tree.  An expanded one has no members left. */
	VECTOR(Members) members;
	VECTOR(Weights) self;
	VECTOR(Weights) total;
	uint32 *child_of_group; /* to be trusted only after a check */
} Descent;

static void
add_node(Descent *d)
{
	VECTOR_PUSH(d->members) = (Members){0};
	VECTOR_PUSH(d->self) = (Weights){0};
	VECTOR_PUSH(d->total) = (Weights){0};
}

/* Until a node is expanded, all of its weight counts as its own. */
static inline void
add_member(Descent *d, uint32 node, Member member)
{
	int side = d->outlines[member.outline].side;

	VECTOR_PUSH(d->members.items[node]) = member;
	d->self.items[node].side[side] += member.weight;
	d->total.items[node].side[side] += member.weight;
}

/* Moves some weight of a node that is being expanded to one of its children. */
static inline void
pass_down(Descent *d, uint32 parent, Member member)
{
	const Outline *outline = &d->outlines[member.outline];
	Tree *tree = &d->t->tree;
	uint32 group = d->t->group_of[outline->frames[member.node]];
	uint32 child = d->child_of_group[group];

	if (calltree_collapses(d->t) && parent != ROOT &&
		tree->nodes.items[parent].frame == group)
	{
		VECTOR_PUSH(d->members.items[parent]) = member;
		return;
	}
	if (child == ROOT || !tree_is_child(tree, child, parent, group))
	{
		child = d->child_of_group[group] = tree_child(tree, parent, group);
		add_node(d);
	}
	d->self.items[parent].side[outline->side] -= member.weight;
	add_member(d, child, member);
}

static void
pass_callees(Descent *d, uint32 parent, Member member)
{
	const Outline *outline = &d->outlines[member.outline];
	uint32 end = outline->ends[member.node];

	for (uint32 n = member.node + 1; n < end; n = outline->ends[n])
	{
		int64 total = outline_total(outline, n);

		CHECK_FOR_INTERRUPTS();
		if (total != 0)
			pass_down(d, parent, (Member){member.outline, n, total});
	}
}

/* The children of an inverted graph's root are the leaves of all stacks. */
static void
pass_leaves(Descent *d, Member root)
{
	const Outline *outline = &d->outlines[root.outline];

	for (uint32 n = ROOT + 1; n < outline->count; n++)
	{
		int64 self = outline_self(outline, n);

		CHECK_FOR_INTERRUPTS();
		if (self != 0)
			pass_down(d, ROOT, (Member){root.outline, n, self});
	}
}

static void
pass_caller(Descent *d, uint32 parent, Member member)
{
	CHECK_FOR_INTERRUPTS();
	member.node = d->parents[member.outline][member.node];
	if (member.node != ROOT)
		pass_down(d, parent, member);
}

/* Where neighbors collapse, the node gains members as this goes along. */
static void
expand(Descent *d, uint32 node)
{
	for (uint32 i = 0; i < d->members.items[node].count; i++)
	{
		Member member = d->members.items[node].items[i];

		if (d->parents == NULL)
			pass_callees(d, node, member);
		else if (node == ROOT)
			pass_leaves(d, member);
		else
			pass_caller(d, node, member);
	}
	VECTOR_FREE(d->members.items[node]);
}

/*
 * Expands the nodes of at least this width, or this worth in a picture, and
 * returns how many it did.
 */
static uint32
expand_down_to(Descent *d, double threshold, LayoutOptions options)
{
	int64 whole = weights_sum(d->total.items[ROOT]);
	bool by_depth = options.inverted && options.max_opened > 0;
	uint32 expanded = 0;

	for (uint32 n = ROOT + 1; n < d->members.count; n++)
	{
		int64 width = weights_sum(d->total.items[n]);

		CHECK_FOR_INTERRUPTS();
		if (d->members.items[n].count > 0 &&
			box_worth(width, d->t->tree.nodes.items[n].depth, by_depth) >=
				threshold &&
			share_of(width, whole) >= options.min_share)
		{
			expand(d, n);
			expanded++;
		}
	}
	return expanded;
}

void
descend(CallTree *t, const Outline *outlines, uint32 count,
		LayoutOptions options)
{
	Descent d = {t, outlines,
				 .child_of_group = new_array(uint32, t->groups.count)};
	uint32 wanted = Max(options.max_rows, options.max_opened);
	uint32 expanded = 1;
	double threshold;

	if (options.inverted)
		d.parents = new_array(uint32 *, count);
	tree_init(&t->tree);
	add_node(&d);
	for (uint32 i = 0; i < count; i++)
	{
		add_member(&d, ROOT,
				   (Member){i, ROOT, outline_total(&outlines[i], ROOT)});
		if (options.inverted)
			d.parents[i] = outline_parents(&outlines[i]);
	}
	expand(&d, ROOT);

	/* Halving the threshold expands a few nodes too many, but needs no heap. */
	threshold = (double) weights_sum(d.total.items[ROOT]);
	while (threshold > LEAST_WORTH / 2 && expanded < d.members.count &&
		   (wanted == 0 || expanded < wanted))
	{
		expanded += expand_down_to(&d, threshold, options);
		threshold /= 2;
	}
	t->self = d.self.items;
	t->total = d.total.items;
}
