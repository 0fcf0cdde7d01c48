/*
 * function.c
 *		Finds one function in the stacks of many rows.
 */
#include "analysis/graph/function.h"

#include "base/scratch.h"

/* What is remembered of a node. */
#define IS_KNOWN 0x1
#define IS_WITHIN 0x2 /* the function is somewhere on its path */
#define IS_ITSELF 0x4 /* and at its end */

struct FunctionSearch
{
	Str name;
	Str file;
	Memo nodes;

	/* By number of a digest, the flags of each stack of those held symbols. */
	Dict digests;
	VECTOR(uint32 *) of_symbols;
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

static inline void
add_stack(FunctionSums *sums, uint32 flags, int64 weight)
{
	sums->self += flags & IS_ITSELF ? weight : 0;
	sums->total += flags & IS_WITHIN ? weight : 0;
}

FunctionSums
sum_function(FunctionSearch *search, Pool *pool, const StackList *stacks,
			 uint32 metric)
{
	const int64 *weights = stacks->weights[metric];
	FunctionSums sums = {0};

	for (uint32 i = 0; i < stacks->count; i++)
		add_stack(&sums, search_stack(search, pool, stacks->nodes[i]),
				  weights[i]);
	return sums;
}

/* Writes the flags of each stack of a symbols value. */
static void
search_symbols(const FunctionSearch *search, const Stored *inner, uint32 *flags)
{
	MemoryContext caller = begin_scratch("profile function search");
	Profile *p = profile_create(FORMAT_MIXED, DETAIL_STACKS);
	StoredOutline tree =
		stored_outline(inner, p, NOT_FOUND, &(FunctionCache){0});
	uint32 *matches = new_array(uint32, p->frames.keys.count);
	uint32 *by_node = tree.outline.frames; /* each gets its flags in turn */
	const uint32 *ends = tree.outline.ends;
	uint32 within_until = 0;

	for (uint32 i = 0; i < p->frames.keys.count; i++)
		matches[i] = -(uint32) is_function(search, p, frame_at(p, i));
	CHECK_FOR_INTERRUPTS();
	by_node[ROOT] = 0;
	for (uint32 n = ROOT + 1, count = tree.outline.count; n < count; n++)
	{
		uint32 match = matches[by_node[n]];

		within_until = Max(within_until, ends[n] & match);
		by_node[n] = (IS_ITSELF & match) | (n < within_until) * IS_WITHIN;
	}
	for (uint32 i = 0; i < inner->stacks; i++)
		flags[i] = by_node[tree.stacks[i]];
	end_scratch(caller);
}

static uint32 *
flags_of_symbols(FunctionSearch *search, Pool *pool, HeldSymbols *symbols)
{
	Str digest = symbols->source.digest;
	uint32 number = dict_find(&search->digests, digest.data, digest.len);

	if (unlikely(number == NOT_FOUND))
	{
		MemoryContext caller = pool_enter(pool);
		uint32 *flags = raw_array(uint32, symbols->inner->stacks);

		search_symbols(search, symbols->inner, flags);
		held_symbols_count_pass(symbols);
		number = dict_add(&search->digests, digest.data, digest.len);
		VECTOR_PUSH(search->of_symbols) = flags;
		pool_leave(pool, caller);
	}
	return search->of_symbols.items[number];
}

FunctionSums
sum_function_in_thin(FunctionSearch *search, Pool *pool, const Stored *thin,
					 HeldSymbols *symbols, uint32 metric)
{
	/* The flags take the place of nodes. */
	PooledSymbols numbering = {symbols->inner->stacks,
							   flags_of_symbols(search, pool, symbols)};
	StackList list = thin_stacks(thin, &numbering, metric + 1);
	FunctionSums sums = {0};

	for (uint32 i = 0; i < list.count; i++)
		add_stack(&sums, list.nodes[i], list.weights[metric][i]);
	return sums;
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
