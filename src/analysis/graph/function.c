/*
 * function.c
 *		Finds one function in the stacks of many rows.
 */
#include "analysis/graph/function.h"

/* What is remembered of a node. */
#define IS_KNOWN 0x1
#define IS_WITHIN 0x2 /* the function is somewhere on its path */
#define IS_ITSELF 0x4 /* and at its end */

struct FunctionSearch
{
	Str name;
	Str file;
	Memo nodes;
};

FunctionSearch *
function_search(Str name, Str file)
{
	FunctionSearch *search = new_array(FunctionSearch, 1);

	*search = (FunctionSearch){copy_str(name), copy_str(file)};
	memo_set(&search->nodes, ROOT, IS_KNOWN);
	return search;
}

bool
is_function(const FunctionSearch *search, const Profile *p, const Frame *frame)
{
	return str_equal(string_at(p, frame->name), search->name) &&
		   (search->file.data == NULL ||
			str_equal(string_at(p, frame->file), search->file));
}

/* Works out the nodes from this one up to the nearest that is known. */
static pg_noinline uint32
search_path(FunctionSearch *search, Pool *pool, uint32 leaf)
{
	const Profile *p = pool->symbols;
	const TreeNode *nodes = p->stacks.nodes.items;
	MemoryContext caller = pool_enter(pool);
	uint32 outermost = NOT_FOUND;
	uint32 known = leaf;

	CHECK_FOR_INTERRUPTS();
	for (; memo_get(&search->nodes, known) == NOT_KNOWN;
		 known = nodes[known].parent)
	{
		bool is_itself =
			is_function(search, p, frame_at(p, nodes[known].frame));

		memo_set(&search->nodes, known, IS_KNOWN | (is_itself ? IS_ITSELF : 0));
		if (is_itself)
			outermost = known;
	}
	if (memo_get(&search->nodes, known) & IS_WITHIN)
		outermost = known;

	/* On one path, the nodes below another are those with larger numbers. */
	for (uint32 n = leaf; n != known && n >= outermost; n = nodes[n].parent)
		memo_set(&search->nodes, n, memo_get(&search->nodes, n) | IS_WITHIN);
	pool_leave(pool, caller);
	return memo_get(&search->nodes, leaf);
}

static inline uint32
search_stack(FunctionSearch *search, Pool *pool, uint32 node)
{
	uint32 answer = node == DROPPED ? IS_KNOWN : memo_get(&search->nodes, node);

	return likely(answer != NOT_KNOWN) ? answer
									   : search_path(search, pool, node);
}

FunctionSums
sum_function(FunctionSearch *search, Pool *pool, const StackList *stacks,
			 uint32 metric)
{
	const int64 *weights = stacks->weights[metric];
	uint64 self = 0;
	uint64 total = 0;

	for (uint32 i = 0; i < stacks->count; i++)
	{
		uint32 answer = search_stack(search, pool, stacks->nodes[i]);
		uint64 weight = weights[i];

		self += answer & IS_ITSELF ? weight : 0;
		total += answer & IS_WITHIN ? weight : 0;
	}
	return (FunctionSums){(int64) self, (int64) total};
}

bool
has_function(FunctionSearch *search, Pool *pool, const StackList *stacks)
{
	for (uint32 i = 0; i < stacks->count + stacks->link_nodes; i++)
	{
		if (search_stack(search, pool, stacks->nodes[i]) & IS_WITHIN)
			return true;
	}
	return false;
}
