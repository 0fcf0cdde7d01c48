/*
 * sorted_tree.c
 *		A call tree and its weights, in the order in which they are stored.
 *
 * The shape of a tree is too irregular to predict, so most loops here write
 * each item unconditionally, and then advance by 0 or 1.
 */
#include "model/sorted_tree.h"

#include "model/graft.h"

/* It follows the last node, and sorts after any. */
#define END_OF_NODES (PG_UINT64_MAX - NODE_IS_STACK)

/* Which of two trees have a stack of their sum. */
#define FROM_A 1
#define FROM_B 2

SortedTree
sorted_tree_create(uint32 count, uint32 stacks, uint32 metrics)
{
	return (SortedTree){count, stacks, metrics,
						raw_array(SortedNode, count + 1),
						raw_array(int64 *, metrics)};
}

SortedTree
sorted_tree_of_outline(const Outline *outline, const uint32 *stacks,
					   uint32 count, uint32 metrics)
{
	SortedTree tree = sorted_tree_create(outline->count, count, metrics);
	uint16 *climbs = new_array(uint16, outline->count + 1); /* before a node */
	uint32 depth = 0;

	check_limit((uint64) count * metrics, MAX_WEIGHTS, "number of weights");
	for (uint32 n = ROOT + 1; n < tree.count; n++)
		climbs[outline->ends[n]]++;
	CHECK_FOR_INTERRUPTS();
	for (uint32 n = ROOT; n < tree.count; n++)
	{
		depth -= climbs[n];
		tree.nodes[n] = sorted_node(depth++, outline->frames[n]);
	}
	for (uint32 i = 0; i < count; i++)
		tree.nodes[stacks[i]] |= NODE_IS_STACK;
	pfree(climbs);
	return tree;
}

/* Zeros by depth, with room for one level below the deepest. */
static uint32 *
path_array(const SortedTree *tree)
{
	return new_array(uint32, Min(tree->count, MAX_STACK_DEPTH + 1) + 1);
}

bool
siblings_are_sorted(const SortedTree *tree)
{
	uint32 *least = path_array(tree); /* frame of the next node there */
	bool sorted = true;

	CHECK_FOR_INTERRUPTS();
	for (uint32 n = ROOT, count = tree->count; n < count; n++)
	{
		uint32 depth = sorted_depth(tree->nodes[n]);
		uint32 frame = sorted_frame(tree->nodes[n]);

		sorted &= frame >= least[depth];
		least[depth] = frame + 1;
		least[depth + 1] = 0;
	}
	pfree(least);
	return sorted;
}

void
sorted_tree_count_weights(const SortedTree *tree, Profile *p)
{
	for (uint32 m = 0; m < tree->metrics; m++)
	{
		Metric metric = p->metrics.items[m]; /* a copy stays in registers */

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < tree->stacks; i++)
		{
			add_magnitude(&metric.magnitude, tree->weights[m][i]);
			metric.total += tree->weights[m][i];
		}
		p->metrics.items[m] = metric;
	}
}

/*
 * The parent of either tree's next node is on the path to the last node of the
 * sum.  So if the two are equally deep, they have the same parent there.
 */
static void
merge_nodes(SortedTree *sum, const SortedNode *a, const SortedNode *b,
			uint8 *sources)
{
	SortedNode *node = sum->nodes;
	uint8 *source = sources;

	for (;;)
	{
		SortedNode key_a = *a & ~(SortedNode) NODE_IS_STACK;
		SortedNode key_b = *b & ~(SortedNode) NODE_IS_STACK;
		SortedNode key = Min(key_a, key_b);
		uint64 in_a = key_a <= key_b;
		uint64 in_b = key_b <= key_a;
		uint64 stack_in_a = in_a & *a;
		uint64 stack_in_b = in_b & *b;

		if (key == END_OF_NODES)
			break;
		CHECK_FOR_INTERRUPTS();
		*node++ = key | stack_in_a | stack_in_b;
		*source = stack_in_a * FROM_A + stack_in_b * FROM_B;
		source += stack_in_a | stack_in_b;
		a += in_a;
		b += in_b;
	}
	sum->count = node - sum->nodes;
	sum->stacks = source - sources;
}

static int64 *
merge_weights(const int64 *a, const int64 *b, const uint8 *sources,
			  uint32 count)
{
	int64 *sums = raw_array(int64, count + 1);

	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < count; i++)
	{
		int64 in_a = sources[i] & FROM_A;
		int64 in_b = sources[i] / FROM_B;

		sums[i] = (*a & -in_a) + (*b & -in_b);
		a += in_a;
		b += in_b;
	}
	return sums;
}

SortedTree
sorted_tree_add(SortedTree *a, SortedTree *b)
{
	SortedTree sum = sorted_tree_create(a->count + b->count, 0, a->metrics);
	uint8 *sources = raw_array(uint8, a->stacks + b->stacks + 1);

	a->nodes[a->count] = b->nodes[b->count] = END_OF_NODES;
	merge_nodes(&sum, a->nodes, b->nodes, sources);
	pfree(a->nodes);
	pfree(b->nodes);
	check_limit(sum.count - 1, MAX_ITEMS, "number of call-tree nodes");
	check_limit((uint64) sum.count * sum.metrics, MAX_WEIGHTS,
				"number of weights");
	for (uint32 m = 0; m < sum.metrics; m++)
	{
		a->weights[m][a->stacks] = b->weights[m][b->stacks] = 0;
		sum.weights[m] =
			merge_weights(a->weights[m], b->weights[m], sources, sum.stacks);
		pfree(a->weights[m]);
		pfree(b->weights[m]);
	}
	pfree(a->weights);
	pfree(b->weights);
	pfree(sources);
	return sum;
}

/* Returns by stack, as it was numbered before, whether it has weight. */
static bool *
prune_weights(SortedTree *tree)
{
	uint32 count = tree->stacks;
	bool *has_weight = new_array(bool, count + 1);
	uint32 kept = 0;

	for (uint32 m = 0; m < tree->metrics; m++)
	{
		const int64 *weights = tree->weights[m];

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < count; i++)
			has_weight[i] |= weights[i] != 0;
	}
	for (uint32 m = 0; m < tree->metrics; m++)
	{
		int64 *weights = tree->weights[m];

		CHECK_FOR_INTERRUPTS();
		kept = 0;
		for (uint32 i = 0; i < count; i++)
		{
			weights[kept] = weights[i];
			kept += has_weight[i];
		}
	}
	tree->stacks = kept;
	return has_weight;
}

/*
 * The nodes that are kept so far are followed by the path from the deepest of
 * them that is still open to the current node.  A stack keeps that path too.
 */
void
sorted_tree_prune(SortedTree *tree)
{
	bool *has_weight = prune_weights(tree);
	SortedNode *nodes = tree->nodes;
	uint32 stack = 0;
	uint32 kept = 0;
	uint32 first_depth = 0; /* of that path */

	for (uint32 n = ROOT, count = tree->count; n < count; n++)
	{
		SortedNode node = nodes[n];
		uint32 depth = sorted_depth(node);
		uint32 is_stack = node & has_weight[stack];
		uint32 length;

		stack += node & NODE_IS_STACK;
		first_depth = Min(first_depth, depth);
		length = depth - first_depth + 1;
		nodes[kept + length - 1] =
			(node & ~(SortedNode) NODE_IS_STACK) | is_stack;
		kept += length & -is_stack;
		first_depth += length & -is_stack;
	}
	tree->count = Max(kept, ROOT + 1);
	pfree(has_weight);
}

uint32 *
sorted_tree_renumber(SortedTree *tree, const uint32 *ids, uint32 frames,
					 uint32 *used)
{
	SortedNode *nodes = tree->nodes;
	uint32 *gaps = new_array(uint32, frames); /* at first, 1 if it is used */
	uint32 *used_ids = raw_array(uint32, frames);
	uint32 count = tree->count;
	uint32 number = 0;

	for (uint32 n = ROOT + 1; n < count; n++)
		gaps[sorted_frame(nodes[n])] = 1;
	for (uint32 frame = 0; frame < frames; frame++)
	{
		uint32 is_used = gaps[frame];

		used_ids[number] = ids[frame];
		gaps[frame] = frame - number;
		number += is_used;
	}
	CHECK_FOR_INTERRUPTS();
	for (uint32 n = ROOT + 1; number < frames && n < count; n++)
		nodes[n] -= gaps[sorted_frame(nodes[n])] << NODE_FRAME_SHIFT;
	pfree(gaps);
	*used = number;
	return used_ids;
}

static Outline
outline_of_sorted(const SortedTree *tree, const uint32 *frames)
{
	Outline outline = outline_create(tree->count);
	uint32 *later = path_array(tree); /* nodes in that depth's later subtrees */

	CHECK_FOR_INTERRUPTS();
	for (uint32 n = tree->count - 1; n > ROOT; n--)
	{
		uint32 depth = sorted_depth(tree->nodes[n]);
		uint32 size = 1 + later[depth + 1];

		later[depth + 1] = 0;
		later[depth] += size;
		outline.ends[n] = n + size;
		outline.frames[n] = frames[sorted_frame(tree->nodes[n])];
	}
	pfree(later);
	return outline;
}

void
sorted_tree_move(SortedTree *tree, Profile *into, const uint32 *frames,
				 const uint32 *metrics)
{
	Outline outline = outline_of_sorted(tree, frames);
	uint32 *stacks = graft_outline(into, &outline); /* at first, by node */

	pfree(outline.frames);
	pfree(outline.ends);
	for (uint32 n = ROOT, stack = 0; n < tree->count; n++)
	{
		stacks[stack] = stacks[n];
		stack += tree->nodes[n] & NODE_IS_STACK;
	}
	for (uint32 m = 0; m < tree->metrics; m++)
	{
		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < tree->stacks; i++)
			profile_weigh_stack(into, stacks[i], metrics[m],
								tree->weights[m][i]);
	}
	pfree(stacks);
	sorted_tree_free(tree);
}

void
sorted_tree_free(SortedTree *tree)
{
	for (uint32 m = 0; m < tree->metrics; m++)
		pfree(tree->weights[m]);
	pfree(tree->weights);
	pfree(tree->nodes);
}
