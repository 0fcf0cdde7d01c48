/*
 * descent.c
 *		Builds only as much of a call tree as a pruned flame graph can show.
 *
 * Opening a node finds its children; see members.h.  No child outweighs its
 * parent, and pruning takes the heaviest first.  So once the nodes that reach
 * some threshold fill the graph, and all of those are open, no other node can
 * be kept, and what is below the others does not matter.
 */
#include "analysis/graph/descent.h"

#include "analysis/graph/members.h"

/* Lowering the threshold in steps opens a few nodes too many, but needs no
 * heap. */
#define THRESHOLD_STEP 0.85

typedef struct ClosedNode
{
	uint32 node;
	double worth;
	Members members;
} ClosedNode;

typedef struct Descent
{
	CallTree *t;
	LayoutOptions options;
	Opener *opener;
	VECTOR(ClosedNode) closed; /* those that min_share keeps */
	uint64 filled;			   /* the rows or bytes that the open nodes take */

	/* By node.  Until one is opened, all of its weight counts as its own. */
	VECTOR(Weights) self;
	VECTOR(Weights) total;
} Descent;

static void
open_node(Descent *d, uint32 node, Members members)
{
	Tree *tree = &d->t->tree;
	TreeNode parent = tree->nodes.items[node];
	Branches branches = open_members(d->opener, members,
									 node == ROOT ? NOT_FOUND : parent.frame);
	int64 whole = weights_sum(d->total.items[ROOT]);
	bool by_depth = d->options.inverted && d->options.room.bytes > 0;

	for (uint32 i = 0; i < branches.count; i++)
	{
		const Branch *branch = &branches.items[i];
		uint32 child = tree_child(tree, node, branch->group);
		int64 width = weights_sum(branch->total);

		d->self.items[node] = weights_less(d->self.items[node], branch->total);
		VECTOR_PUSH(d->self) = branch->total;
		VECTOR_PUSH(d->total) = branch->total;
		if (share_of(width, whole) >= d->options.min_share)
			VECTOR_PUSH(d->closed) = (ClosedNode){
				child, box_worth(width, parent.depth + 1, by_depth),
				branch->members};
	}
}

/* The least that a node takes of max_rows, or of a picture's room. */
static uint32
size_of_node(const Descent *d, uint32 node)
{
	const Weights *total = d->total.items;
	uint32 parent = d->t->tree.nodes.items[node].parent;

	if (d->options.room.bytes == 0)
		return 1;
	return weights_sum(total[node]) == weights_sum(total[parent])
			   ? d->options.room.per_continuation
			   : d->options.room.per_branch;
}

/*
 * Opens the nodes of at least this worth, and returns the greatest worth of a
 * node that stays closed.  A child comes right after its parent, while its
 * members are in the processor's cache.
 */
static double
open_down_to(Descent *d, double threshold)
{
	double most = 0;

	for (uint32 i = 0; i < d->closed.count;)
	{
		ClosedNode closed = d->closed.items[i];

		CHECK_FOR_INTERRUPTS();
		if (closed.worth < threshold)
		{
			most = Max(most, closed.worth);
			i++;
			continue;
		}
		open_node(d, closed.node, closed.members);
		d->filled += size_of_node(d, closed.node);
		d->closed.items[i] = d->closed.items[--d->closed.count];
	}
	return most;
}

void
descend(CallTree *t, Packed *stacks, LayoutOptions options)
{
	Descent d = {t, options, opener_create(t, stacks, options.inverted)};
	uint32 room = Max(options.max_rows, options.room.bytes);
	Weights whole = {0};
	double threshold;

	for (uint32 i = 0; i < stacks->outlines.count; i++)
	{
		PackedOutline outline = stacks->outlines.items[i];

		whole.side[outline.side] += packed_node(stacks, outline.root).total;
	}
	tree_init(&t->tree);
	VECTOR_PUSH(d.self) = whole;
	VECTOR_PUSH(d.total) = whole;
	open_node(&d, ROOT, root_members(d.opener));

	threshold = room == 0 ? 0 : (double) weights_sum(whole);
	while (d.closed.count > 0 && (room == 0 || d.filled < room))
		threshold = THRESHOLD_STEP * open_down_to(&d, threshold);
	t->self = d.self.items;
	t->total = d.total.items;
}
