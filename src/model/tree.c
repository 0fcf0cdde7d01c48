/*
 * tree.c
 *		A prefix tree of stacks.
 */
#include "model/tree.h"

void
tree_init(Tree *tree)
{
	*tree = (Tree){0};
	VECTOR_PUSH(tree->nodes) = (TreeNode){0};
}

void
tree_hash_rest(Tree *tree)
{
	const TreeNode *nodes = tree->nodes.items;

	for (uint32 n = ROOT + 1; n < tree->unhashed; n++)
	{
		CHECK_FOR_INTERRUPTS();
		if (nodes[n].parent != n - 1)
			*idmap_slot(&tree->later_children,
						id_pair(nodes[n].parent, nodes[n].frame)) = n;
	}
	tree->unhashed = 0;
}

uint32
tree_other_child(Tree *tree, uint32 parent, uint32 frame)
{
	TreeNode *node = &tree->nodes.items[parent];
	uint32 depth = node->depth + 1;
	uint32 *child = &node->first_child;
	uint32 added = tree->nodes.count;

	if (*child != ROOT)
	{
		if (unlikely(tree->unhashed > 0))
			tree_hash_rest(tree);
		child = idmap_slot(&tree->later_children, id_pair(parent, frame));
		if (*child != NOT_FOUND)
			return *child;
	}
	CHECK_FOR_INTERRUPTS();
	check_limit(depth, MAX_STACK_DEPTH, "stack depth");
	check_limit(added, MAX_ITEMS, "number of call-tree nodes");
	*child = added;
	VECTOR_PUSH(tree->nodes) = (TreeNode){parent, frame, depth, ROOT};
	return added;
}

void
tree_mark_ancestors(const Tree *tree, bool *marked)
{
	for (uint32 n = tree->nodes.count - 1; n > ROOT; n--)
		marked[tree->nodes.items[n].parent] |= marked[n];
	marked[ROOT] = true;
}

/* Lists the marked nodes as they are, or returns false if they need sorting. */
static bool
list_if_in_order(const Tree *tree, const bool *marked,
				 IdComparator compare_siblings, const void *arg, uint32 *order,
				 uint32 *count)
{
	const TreeNode *nodes = tree->nodes.items;
	uint32 *path =
		raw_array(uint32, Min(tree->nodes.count, MAX_STACK_DEPTH + 1));
	uint32 listed = 1;
	uint32 previous_depth = 0;
	uint32 n;

	order[0] = path[0] = ROOT;
	for (n = ROOT + 1; n < tree->nodes.count; n++)
	{
		uint32 depth = nodes[n].depth;

		CHECK_FOR_INTERRUPTS();
		if (marked && !marked[n])
			continue;
		if (depth > previous_depth + 1 || path[depth - 1] != nodes[n].parent ||
			(depth <= previous_depth &&
			 compare_siblings(path[depth], n, arg) >= 0))
			break;
		order[listed++] = path[depth] = n;
		previous_depth = depth;
	}
	pfree(path);
	*count = listed;
	return n == tree->nodes.count;
}

static void
list_sorted(const Tree *tree, const bool *marked, IdComparator compare_siblings,
			const void *arg, uint32 *order, uint32 *count)
{
	const TreeNode *nodes = tree->nodes.items;
	uint32 total = tree->nodes.count;
	uint32 *first = new_array(uint32, total + 1);
	uint32 *children = new_array(uint32, total);
	uint32 pending = total;

	/* Node n's children will be children[first[n]] up to first[n + 1]. */
	for (uint32 n = 1; n < total; n++)
		first[nodes[n].parent] += marked == NULL || marked[n];
	for (uint32 n = 1; n <= total; n++)
		first[n] += first[n - 1];
	for (uint32 n = total - 1; n > ROOT; n--)
	{
		CHECK_FOR_INTERRUPTS();
		if (marked == NULL || marked[n])
			children[--first[nodes[n].parent]] = n;
	}

	/* The nodes yet to visit are stacked in the unused end of the result. */
	*count = 0;
	order[--pending] = ROOT;
	while (pending < total)
	{
		uint32 n = order[pending++];
		uint32 siblings = first[n + 1] - first[n];

		CHECK_FOR_INTERRUPTS();
		order[(*count)++] = n;
		if (siblings > 1)
			sort_ids(children + first[n], siblings, compare_siblings, arg);
		while (siblings > 0)
			order[--pending] = children[first[n] + --siblings];
	}
	pfree(first);
	pfree(children);
}

uint32 *
tree_depth_first(const Tree *tree, const bool *marked,
				 IdComparator compare_siblings, const void *arg, uint32 *count)
{
	uint32 *order = raw_array(uint32, tree->nodes.count);

	if (!list_if_in_order(tree, marked, compare_siblings, arg, order, count))
		list_sorted(tree, marked, compare_siblings, arg, order, count);
	return order;
}

uint32
tree_path(const Tree *tree, uint32 node, uint32 *frames)
{
	const TreeNode *nodes = tree->nodes.items;

	for (uint32 n = node; n != ROOT; n = nodes[n].parent)
		frames[nodes[n].depth - 1] = nodes[n].frame;
	return nodes[node].depth;
}
