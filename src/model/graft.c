/*
 * graft.c
 *		Adds an outline's nodes to a tree that is too large for the CPU's cache.
 *
 * Following one stack waits for memory at nearly every node, since each lookup
 * needs the result of the one before.  But the nodes of one depth do not depend
 * on each other.  So they are looked up a level at a time, in steps that each
 * prefetch what the next will read.  Only then are the missing ones added.
 *
 * An empty tree needs no lookups at all: the outline becomes the tree.
 */
#include "model/graft.h"

/* A tree of fewer nodes stays in the cache. */
#define GRAFT_MIN_NODES 100000

/* What this many lookups prefetch stays in the first-level cache. */
#define LOOKUPS_AT_ONCE 64

/* A node of the outline, and the tree's node for its parent. */
typedef struct Wanted
{
	uint32 node;
	uint32 parent;
} Wanted;

/* Sets found[] for the wanted nodes that the tree has. */
static void
find_level(const Tree *tree, const uint32 *frames, const Wanted *level,
		   uint32 count, uint32 *found)
{
	const TreeNode *nodes = tree->nodes.items;

	for (uint32 i = 0; i < count; i++)
	{
		__builtin_prefetch(&nodes[nodes[level[i].parent].first_child]);
		idmap_prefetch(&tree->later_children,
					   id_pair(level[i].parent, frames[level[i].node]));
	}
	for (uint32 i = 0; i < count; i++)
	{
		uint32 frame = frames[level[i].node];
		uint32 child = nodes[level[i].parent].first_child;

		if (child == ROOT)
			continue;
		if (nodes[child].frame != frame)
			child = idmap_find(&tree->later_children,
							   id_pair(level[i].parent, frame));
		if (child != NOT_FOUND)
			__builtin_prefetch(&nodes[child]);
		found[level[i].node] = child;
	}
}

/* Appends the children of a node that was found, and returns the new count. */
static inline uint32
want_children(const Outline *outline, uint32 node, uint32 found, Wanted *queue,
			  uint32 count)
{
	for (uint32 n = node + 1; n < outline->ends[node]; n = outline->ends[n])
		queue[count++] = (Wanted){n, found};
	return count;
}

static uint32 *
graft_by_levels(Profile *into, const Outline *outline)
{
	uint32 *found = raw_array(uint32, outline->count);
	Wanted *queue = raw_array(Wanted, outline->count);
	uint32 queued = want_children(outline, ROOT, ROOT, queue, 0);
	uint32 *parents = outline_parents(outline);

	memset(found, 0xFF, outline->count * sizeof(uint32)); /* NOT_FOUND */
	found[ROOT] = ROOT;
	tree_hash_rest(&into->stacks);
	for (uint32 done = 0; done < queued;)
	{
		uint32 end = Min(queued, done + LOOKUPS_AT_ONCE);

		CHECK_FOR_INTERRUPTS();
		find_level(&into->stacks, outline->frames, queue + done, end - done,
				   found);
		for (; done < end; done++)
		{
			uint32 node = queue[done].node;

			if (found[node] != NOT_FOUND)
				queued =
					want_children(outline, node, found[node], queue, queued);
		}
	}
	for (uint32 n = ROOT + 1; n < outline->count; n++)
	{
		if (found[n] == NOT_FOUND)
			found[n] =
				profile_call(into, found[parents[n]], outline->frames[n]);
	}
	pfree(queue);
	pfree(parents);
	return found;
}

static bool
is_empty(const Profile *p)
{
	return p->stacks.nodes.count == 1;
}

/* Siblings that ascend are distinct, as those of a tree must be. */
static bool
siblings_ascend(const Outline *outline, const TreeNode *nodes)
{
	bool ascend = true;

	CHECK_FOR_INTERRUPTS();
	for (uint32 n = ROOT + 1; n < outline->count; n++)
	{
		const TreeNode *next =
			&nodes[outline->ends[n] < outline->count ? outline->ends[n] : ROOT];

		ascend &=
			(next->depth != nodes[n].depth) | (next->frame > nodes[n].frame);
	}
	return ascend;
}

/* Returns NULL, and changes nothing, if the outline may repeat a stack. */
static uint32 *
plant(Profile *into, const Outline *outline)
{
	Tree tree = outline_tree(outline);
	uint32 *same;

	if (!siblings_ascend(outline, tree.nodes.items))
	{
		pfree(tree.nodes.items);
		return NULL;
	}
	profile_reserve_stacks(into, outline->count);
	VECTOR_FREE(into->stacks.nodes);
	into->stacks = tree;
	same = raw_array(uint32, outline->count);
	for (uint32 n = 0; n < outline->count; n++)
		same[n] = n;
	return same;
}

bool
should_graft(const Profile *into, uint32 nodes)
{
	return (is_empty(into) ? nodes : into->stacks.nodes.count) >=
		   GRAFT_MIN_NODES;
}

uint32 *
graft_outline(Profile *into, const Outline *outline)
{
	uint32 *nodes = is_empty(into) ? plant(into, outline) : NULL;

	return nodes ? nodes : graft_by_levels(into, outline);
}
