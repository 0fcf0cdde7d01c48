/*
 * unite.c
 *		Adds up the stacks of parts, for what needs their union.
 *
 * All stored values sort their frames alike.  So once the frames of all parts
 * are ranked, each part decodes into a sorted tree, and the union is a merge
 * sort of those; see model/sorted_tree.h.  Only the frames are hashed.
 */
#include "storage/unite.h"

#include "base/scratch.h"
#include "storage/sections.h"
#include "storage/thin_parts.h"

/* A tree of no more stacks than this stays in the processor's cache. */
#define FEW_STACKS 20000

/*
 * Summing thin parts takes 8 bytes for each metric and each stack of their
 * symbols, however few of those they use.
 */
#define MAX_METRICS_FOR_SPARSE_SUMS 8

/* Beyond so many frames in all, the parts' frames are decoded a second time. */
#define MAX_REMEMBERED_FRAMES 16000000

/* A plain part, or thin ones with the same symbols. */
typedef struct Source
{
	PartList parts;
	const Stored *tree;
	uint32 *frames; /* the profile's number for each of its own, or NULL */
} Source;

typedef struct Union
{
	Profile *profile; /* has all frames, and the metrics' totals */
	Ordered frames;

	/* The sum so far.  Each tree is at most half as large as the one before. */
	VECTOR(SortedTree) trees;
} Union;

bool
parts_are_few(PartList parts)
{
	uint64 stacks = 0;

	for (uint32 i = 0; i < parts.count; i++)
		stacks += parts.items[i].stacks;
	return parts.items->symbols && stacks <= FEW_STACKS;
}

void
unite_by_hashing(PartList thin, const Summary *summary, Profile *into,
				 const uint32 *targets)
{
	while (thin.count > 0)
	{
		PartStacks stacks =
			thin_parts_stacks(parts_take(&thin), summary, targets);
		StackList list = stacks.list;
		StackMap *map =
			stack_map_create(stacks.profile, into, false, (StackRule){0});

		map_stacks(map, list.nodes, list.count, list.nodes);
		for (uint32 m = 0; m < summary->metric_count; m++)
		{
			if (targets[m] != NOT_FOUND)
				stack_list_weigh(into, targets[m], list.nodes, list.weights[m],
								 list.count);
		}
		stack_map_free(map);
		part_stacks_free(&stacks);
	}
}

/* For each metric of the summary, the profile's of that name, or NOT_FOUND. */
static void
match_metrics(const Summary *summary, const Profile *p, uint32 *targets)
{
	for (uint32 m = 0; m < summary->metric_count; m++)
		targets[m] = profile_find_metric(p, summary->metrics[m].name);
}

/* Whether thin parts have too little of their symbols to decode all of that. */
static bool
are_sparse(PartList thin, uint32 metrics)
{
	return thin_parts_should_pick(thin) ||
		   (metrics > MAX_METRICS_FOR_SPARSE_SUMS &&
			!thin_parts_are_many(thin));
}

static SortedTree
decode_plain(const Profile *p, const Stored *plain, const uint32 *frames)
{
	uint32 targets[MAX_METRICS];

	match_metrics(&plain->summary, p, targets);
	return get_sorted_tree(plain, frames, targets, p->metrics.count);
}

static SortedTree
decode_thin(const Profile *p, PartList thin, const uint32 *frames)
{
	const Stored *symbols = thin.items->symbols->inner;
	StoredOutline stored = get_tree(symbols, frames);
	SortedTree tree = sorted_tree_of_outline(&stored.outline, stored.stacks,
											 symbols->stacks, p->metrics.count);

	stored_outline_free(&stored);
	for (uint32 m = 0; m < tree.metrics; m++)
		tree.weights[m] =
			thin_parts_sum(thin, string_at(p, p->metrics.items[m].name))
				.weights;
	return tree;
}

/*
 * Siblings that differed only in details are equal in a merge, and their
 * subtrees must be joined.  Interning the tree on its own does that.
 */
static SortedTree
sort_again(const Union *u, SortedTree *tree)
{
	MemoryContext caller = begin_scratch("profile part");
	Summary summary = summarize_profile(u->profile);
	Profile *p = profile_from_summary(&summary);
	const CanonicalOrder *order;
	MemoryContext scratch;
	SortedTree sorted;

	sorted_tree_move(tree, p, u->frames.ids, order_metrics(p).ids);
	order = order_with_frames(p, u->frames);
	scratch = MemoryContextSwitchTo(caller);
	sorted = sorted_tree_in_order(order);
	MemoryContextDelete(scratch);
	return sorted;
}

static SortedTree
decode(Union *u, const Source *source)
{
	uint32 *frames = source->frames
						 ? source->frames
						 : get_frames(source->tree, u->profile, false);
	SortedTree tree;

	for (uint32 i = 0; i < source->tree->frames; i++)
		frames[i] = u->frames.ranks[frames[i]];
	tree = source->parts.items->symbols
			   ? decode_thin(u->profile, source->parts, frames)
			   : decode_plain(u->profile, source->tree, frames);
	pfree(frames);
	sorted_tree_prune(&tree);
	sorted_tree_count_weights(&tree, u->profile);
	return siblings_are_sorted(&tree) ? tree : sort_again(u, &tree);
}

/*
 * Moves the union's last trees into this one, while they have less than so many
 * times its nodes.
 */
static SortedTree
absorb(Union *u, SortedTree tree, uint64 factor)
{
	while (u->trees.count > 0 &&
		   VECTOR_LAST(u->trees).count < factor * tree.count)
		tree = sorted_tree_add(&u->trees.items[--u->trees.count], &tree);
	return tree;
}

static bool
has_negative_weight(const Profile *p)
{
	for (uint32 m = 0; m < p->metrics.count; m++)
	{
		if (p->metrics.items[m].magnitude != p->metrics.items[m].total)
			return true;
	}
	return false;
}

/* Returns the pruned sum of the parts and of the profile's own stacks. */
static SortedTree
unite(Union *u, PartList parts, const Summary *summary)
{
	Profile *p = u->profile;
	VECTOR(Source) sources = {0};
	uint32 targets[MAX_METRICS];
	uint64 frames = 0;
	SortedTree tree;

	match_metrics(summary, p, targets);
	while (parts.count > 0)
	{
		PartList taken = parts_take(&parts);
		Source source = {taken, parts_tree(taken)};

		if (taken.items->symbols && are_sparse(taken, p->metrics.count))
		{
			unite_by_hashing(taken, summary, p, targets);
			continue;
		}
		source.frames = get_frames(source.tree, p, false);
		frames += source.tree->frames;
		if (frames > MAX_REMEMBERED_FRAMES)
		{
			pfree(source.frames);
			source.frames = NULL;
		}
		VECTOR_PUSH(sources) = source;
	}

	u->frames = order_all_frames(p);
	tree = sorted_tree_in_order(order_with_frames(p, u->frames));
	for (uint32 i = 0; i < sources.count; i++)
	{
		if (tree.stacks > 0)
			VECTOR_PUSH(u->trees) = tree;
		else
			sorted_tree_free(&tree);
		tree = absorb(u, decode(u, &sources.items[i]), 2);
	}
	tree = absorb(u, tree, PG_UINT32_MAX);
	if (has_negative_weight(p))
		sorted_tree_prune(&tree);
	return tree;
}

void
unite_in_bytes(StringInfo out, PartList parts, const Summary *summary,
			   Profile *rest)
{
	Union u = {rest};
	SortedTree tree = unite(&u, parts, summary);

	put_weighted(out, rest, u.frames, &tree);
}

void
unite_in_profile(PartList parts, const Summary *summary, Profile *rest,
				 Profile *into, const uint32 *targets)
{
	Union u = {rest};
	SortedTree tree = unite(&u, parts, summary);
	StackMap *map = stack_map_create(rest, into, false, (StackRule){0});
	uint32 count;
	uint32 *frames =
		sorted_tree_renumber(&tree, u.frames.ids, u.frames.count, &count);

	for (uint32 i = 0; i < count; i++)
		frames[i] = map_frame(map, frames[i]);
	sorted_tree_move(&tree, into, frames, targets);
	stack_map_free(map);
}

/* A StackList that grows. */
typedef struct Gathered
{
	VECTOR(uint32) nodes;
	VECTOR(int64) columns[MAX_METRICS];
} Gathered;

static void
gather(Gathered *all, PartStacks stacks, uint32 metrics, Pool *pool,
	   StackRule rule)
{
	StackList list = stacks.list;
	MemoryContext caller = pool_enter(pool);
	StackMap *map =
		stack_map_create(stacks.profile, pool->symbols, false, rule);

	if (rule.judge && stacks.owns_tree)
		drop_stacks(map, list.nodes, list.count);
	map_stacks(map, list.nodes, list.count, list.nodes);
	stack_map_free(map);
	pool_leave(pool, caller);

	for (uint32 i = 0; i < list.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (list.nodes[i] == DROPPED)
			continue;
		VECTOR_PUSH(all->nodes) = list.nodes[i];
		for (uint32 m = 0; m < metrics; m++)
			VECTOR_PUSH(all->columns[m]) = list.weights[m][i];
	}
	check_limit((uint64) all->nodes.count * metrics, MAX_WEIGHTS,
				"number of weights");
}

static PartStacks
stacks_of_profile(const Profile *p, const Summary *summary)
{
	StackList list = {p->stacks.nodes.count,
					  raw_array(uint32, p->stacks.nodes.count),
					  stack_weights_by_name(p, summary)};

	for (uint32 n = 0; n < list.count; n++)
		list.nodes[n] = n;
	stack_list_drop_weightless(&list, summary->metric_count);
	return (PartStacks){p, list, true};
}

StackList
unite_in_pool(PartList parts, const Summary *summary, Profile *rest, Pool *pool,
			  StackRule rule)
{
	uint32 metrics = summary->metric_count;
	uint32 targets[MAX_METRICS];
	PartList plain = {parts.items};
	Gathered all = {0};
	StackList list;

	for (uint32 m = 0; m < metrics; m++)
		targets[m] = m;
	while (parts.count > 0)
	{
		PartList taken = parts_take(&parts);
		PartStacks stacks;

		if (taken.items->symbols == NULL)
		{
			plain.count++;
			continue;
		}
		stacks = thin_parts_stacks(taken, summary, targets);
		gather(&all, stacks, metrics, pool, rule);
		part_stacks_free(&stacks);
	}
	if (plain.count > 0)
	{
		Profile *sum = profile_from_summary(summary);

		unite_in_profile(plain, summary, rest, sum, targets);
		rest = sum;
	}
	gather(&all, stacks_of_profile(rest, summary), metrics, pool, rule);

	if (all.nodes.count == 0)
		return stack_list_create(0, 0, metrics);
	list = (StackList){all.nodes.count, all.nodes.items,
					   raw_array(int64 *, metrics)};
	for (uint32 m = 0; m < metrics; m++)
		list.weights[m] = all.columns[m].items;
	return list;
}
