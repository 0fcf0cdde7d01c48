/*
 * thin_outline.c
 *		Thin rows with large symbols, read one at a time as outlines.
 */
#include "storage/thin_outline.h"

#include "storage/sections.h"

/* After this many rows of the same symbols, the rows seem to come in order. */
#define ROWS_IN_ORDER 4

/* The tree of a symbols value, in depth-first order. */
typedef struct Ancestry
{
	uint32 *frames;
	uint32 *parents;
	uint32 *stacks; /* by number, its node; NULL while the tree is freed */
	uint64 rows_read;
	bool was_left;
} Ancestry;

static Ancestry *
ancestry_of(HeldSymbols *symbols, Pool *pool)
{
	Ancestry *ancestry = symbols->ancestry;
	MemoryContext caller;
	StoredOutline tree;
	uint32 *frames;

	if (ancestry && ancestry->stacks)
		return ancestry;
	caller = pool_enter(pool);
	frames = get_frames(symbols->inner, pool->symbols, pool->details);
	MemoryContextSwitchTo(symbols->context);
	if (ancestry == NULL)
		symbols->ancestry = ancestry = palloc0(sizeof(Ancestry));
	tree = get_tree(symbols->inner, frames);
	ancestry->frames = tree.outline.frames;
	ancestry->parents = outline_parents(&tree.outline);
	ancestry->stacks = tree.stacks;
	pfree(tree.outline.ends);
	pfree(frames);
	pool_leave(pool, caller);
	return ancestry;
}

void
thin_outline_leave(HeldSymbols *symbols)
{
	Ancestry *ancestry = symbols->ancestry;

	if (!ancestry->was_left && ancestry->rows_read >= ROWS_IN_ORDER)
	{
		pfree(ancestry->frames);
		pfree(ancestry->parents);
		pfree(ancestry->stacks);
		ancestry->stacks = NULL;
	}
	ancestry->was_left = true;
}

/*
 * What a stack adds to those before it.  An ancestor that comes no later than
 * the previous stack is that one's too, so the climb ends there.
 */
typedef struct Climb
{
	uint32 node;
	uint32 previous;
	uint32 length;
} Climb;

/* A node of the outline that is not closed yet, and its node in the tree. */
typedef struct OpenNode
{
	uint32 place;
	uint32 node;
} OpenNode;

/*
 * The tree is far larger than the processor's cache.  So all stacks climb
 * abreast, which fetches their nodes at the same time.  Returns how many nodes
 * they pass.
 */
static uint32
climb_abreast(const Ancestry *tree, Climb *climbs, uint32 count)
{
	uint32 *going = raw_array(uint32, count + 1);
	uint32 left = 0;
	uint32 passed = 0;

	for (uint32 i = 0; i < count; i++)
	{
		__builtin_prefetch(&tree->parents[climbs[i].node]);
		going[left] = i;
		left += climbs[i].node > climbs[i].previous;
	}
	for (count = left; count > 0; count = left)
	{
		CHECK_FOR_INTERRUPTS();
		passed += count;
		left = 0;
		for (uint32 i = 0; i < count; i++)
		{
			Climb *climb = &climbs[going[i]];
			uint32 parent = tree->parents[climb->node];

			__builtin_prefetch(&tree->frames[climb->node]);
			__builtin_prefetch(&tree->parents[parent]);
			climb->node = parent;
			climb->length++;
			going[left] = going[i];
			left += parent > climb->previous;
		}
	}
	pfree(going);
	return passed;
}

/* The stacks ascend, and the climb from each is done. */
static Outline
join_climbs(const Ancestry *tree, const uint32 *stacks, const int64 *weights,
			const Climb *climbs, uint32 count, uint32 nodes)
{
	Outline outline = outline_create(nodes);
	OpenNode *path = raw_array(OpenNode, Min(nodes, MAX_STACK_DEPTH + 1));
	OpenNode *top = path;
	uint32 next = ROOT + 1;
	int64 sum = 0;

	outline.is_pruned = true;
	outline.before = raw_array(int64, nodes + 1);
	outline.before[ROOT] = 0;
	*top = (OpenNode){ROOT, ROOT};
	for (uint32 i = 0; i < count; i++)
	{
		uint32 node = stacks[i];

		for (; top->node != climbs[i].node; top--)
			outline.ends[top->place] = next;
		for (uint32 step = climbs[i].length; step-- > 0;)
		{
			top[step + 1] = (OpenNode){next + step, node};
			outline.frames[next + step] = tree->frames[node];
			outline.before[next + step] = sum;
			node = tree->parents[node];
		}
		top += climbs[i].length;
		next += climbs[i].length;
		sum += weights[i];
	}
	for (; top > path; top--)
		outline.ends[top->place] = next;
	outline.before[next] = sum;
	pfree(path);
	return outline;
}

bool
thin_outline(const Stored *thin, uint32 metric, HeldSymbols *symbols,
			 Pool *pool, Outline *outline)
{
	Ancestry *tree = ancestry_of(symbols, pool);
	PooledSymbols numbering = {symbols->inner->stacks, tree->stacks};
	StackList list = thin_stacks(thin, &numbering, metric + 1);
	int64 *weights = list.weights[metric];
	Climb *climbs = raw_array(Climb, list.count);
	uint32 previous = ROOT;
	uint32 count = 0;
	int64 magnitude = 0;

	tree->rows_read++;
	for (uint32 i = 0; i < list.count; i++)
	{
		if (weights[i] < 0)
			return false;
		if (weights[i] == 0)
			continue;
		add_magnitude(&magnitude, weights[i]);
		climbs[count] = (Climb){list.nodes[i], previous};
		weights[count] = weights[i];
		list.nodes[count++] = previous = list.nodes[i];
	}
	*outline = join_climbs(tree, list.nodes, weights, climbs, count,
						   1 + climb_abreast(tree, climbs, count));
	pfree(climbs);
	pfree(list.weights);
	return true;
}
