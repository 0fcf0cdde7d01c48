/*
 * forest.c
 *		One metric of one or two values, read as a series of outlines.
 */
#include "storage/forest.h"

#include "base/rounding.h"
#include "base/scratch.h"
#include "storage/restack.h"
#include "storage/sections.h"

/*
 * What the largest value takes as an outline.  Groves that need more must
 * repeat each other, so their union is smaller.
 */
#define MAX_KEPT_BYTES (MAX_ITEMS * sizeof(PackedNode))

/* An outline with two sides, the stacks' nodes, and the stored bytes. */
#define ROOM_PER_NODE 30
#define MIN_ROOM (1 * MEGABYTE)
#define MAX_ROOM (512 * MEGABYTE)

static void
leave_room(Forest *forest)
{
	if (forest->room)
		MemoryContextDelete(forest->room);
	forest->room = NULL;
	forest->room_size = 0;
}

static uint32
find_metric(const Forest *forest, const Summary *summary)
{
	return summary_find_metric(summary, forest->metric.name);
}

/* The forest's metric in a side's value, or NOT_FOUND if the side is empty. */
static uint32
metric_of_side(const Forest *forest, uint32 side)
{
	const Value *value = forest->values[side];

	return value ? find_metric(forest, &value->summary) : NOT_FOUND;
}

/* The sides are metrics of one profile, with the same name. */
static void
begin_profile(Forest *forest)
{
	bool is_pair = forest->side_count == 2;
	Profile *p = profile_create(is_pair ? FORMAT_MIXED
										: forest->values[0]->summary.format,
								DETAIL_STACKS);

	if (!is_pair)
		p->extent = forest->values[0]->summary.extent;
	for (uint32 side = 0; side < forest->side_count; side++)
		profile_append_metric(p, forest->metric.name, forest->metric.unit);
	forest->profile = p;
	forest->functions = (FunctionCache){0};
	forest->groves.count = 0;
	forest->grove_nodes = 0;
	forest->kept = NULL;
}

void
forest_unite(Forest *forest)
{
	begin_profile(forest);
	for (uint32 side = 0; side < forest->side_count; side++)
	{
		uint32 metric = metric_of_side(forest, side);

		if (metric == NOT_FOUND)
			continue;
		forest->values[side] = value_settle(forest->values[side]);
		value_add_metric(forest->values[side], metric, forest->profile, side);
	}
}

static bool
is_deferred(const Forest *forest, uint32 side)
{
	return metric_of_side(forest, side) != NOT_FOUND &&
		   forest->values[side]->form == VALUE_DEFERRED;
}

static bool
has_deferred(const Forest *forest)
{
	return is_deferred(forest, 0) || is_deferred(forest, 1);
}

/*
 * The grove for these parts.  Both sides share one if they share symbols,
 * unless a rule is going to change its outline.
 */
static Grove *
find_grove(Forest *forest, PartList parts, int side, Dict *digests,
		   Memo *groves)
{
	const HeldSymbols *symbols = parts.items->symbols;
	bool is_picked = symbols && thin_parts_should_pick(parts);

	if (symbols && !is_picked && !has_deferred(forest))
	{
		Str digest = symbols->source.digest;
		uint32 number = dict_add(digests, digest.data, digest.len);

		if (memo_get(groves, number) != NOT_KNOWN)
			return &forest->groves.items[memo_get(groves, number) - 1];
		memo_set(groves, number, forest->groves.count + 1);
	}
	if (!is_picked)
		forest->grove_nodes += parts_tree(parts)->nodes;
	VECTOR_PUSH(forest->groves) = (Grove){.side = side, .is_picked = is_picked};
	return &VECTOR_LAST(forest->groves);
}

/* Adds a value's total to a side's.  Returns false if it is negative. */
static bool
add_total(Forest *forest, const Summary *summary, int side)
{
	Metric *sums = &forest->profile->metrics.items[side];
	uint32 metric = find_metric(forest, summary);
	int64 total = metric == NOT_FOUND ? 0 : summary->metrics[metric].total;

	CHECK_FOR_INTERRUPTS();
	add_magnitude(&sums->magnitude, total);
	sums->total += total;
	forest->common_factor =
		greatest_common_divisor(forest->common_factor, total);
	return total >= 0;
}

/* Plants a value that has no parts. */
static void
plant_interned(Forest *forest, const Value *value, int side)
{
	uint32 metric = find_metric(forest, &value->summary);

	if (value_fills_pool(value) && value->summary.metrics[metric].total > 0)
	{
		add_total(forest, &value->summary, side);
		VECTOR_PUSH(forest->groves) = (Grove){.pooled = value, .side = side};
	}
	else
		value_add_metric(value, metric, forest->profile, side);
}

/* Returns false if a total is negative. */
static bool
plant_parts(Forest *forest, PartList parts, int side, Dict *digests,
			Memo *groves)
{
	while (parts.count > 0)
	{
		PartList taken = parts_take(&parts);

		for (uint32 i = 0; i < taken.count; i++)
		{
			if (!add_total(forest, &part_open(&taken.items[i])->summary, side))
				return false;
		}
		find_grove(forest, taken, side, digests, groves)->sides[side] = taken;
	}
	return true;
}

/* A rule applies to outlines only, so the rest of its merge must be a grove. */
static bool
plant_as_grove(Forest *forest, const Value *rest, int side)
{
	if (rest->form == VALUE_PLAIN)
		return plant_parts(forest, value_parts(rest), side, NULL, NULL);
	VECTOR_PUSH(forest->groves) = (Grove){.pooled = rest, .side = side};
	return add_total(forest, &rest->summary, side);
}

/*
 * Adds a side's stacks to the groves or to the forest's own tree.  Returns
 * false if the side has to be united.
 */
static bool
plant_side(Forest *forest, int side, Dict *digests, Memo *groves)
{
	const Value *value = forest->values[side];
	uint32 metric = metric_of_side(forest, side);
	PartList parts;

	if (metric == NOT_FOUND)
		return true;
	while (value->form == VALUE_DEFERRED)
		value = value->rest;
	parts = value_parts(value);
	if (parts.count == 0)
	{
		plant_interned(forest, value, side);
		return true;
	}

	/* With a total of zero, only the union tells whether there is weight. */
	if (value->summary.metrics[metric].total <= 0)
		return false;
	if (is_deferred(forest, side))
	{
		if (!plant_as_grove(forest, value->rest, side))
			return false;
	}
	else if (value->rest)
		plant_interned(forest, value->rest, side);
	return plant_parts(forest, parts, side, digests, groves) &&
		   forest->profile->metrics.items[side].magnitude ==
			   forest->profile->metrics.items[side].total;
}

static Forest *
plant(Forest description)
{
	Forest *forest = palloc(sizeof(Forest));
	Dict digests = {0};
	Memo groves = {0}; /* by number of a digest, one more than its grove */

	*forest = description;
	begin_profile(forest);
	for (uint32 side = 0; side < forest->side_count; side++)
	{
		if (!plant_side(forest, side, &digests, &groves))
		{
			forest_unite(forest);
			break;
		}
	}

	/* The totals must be known now, and a rule may drop stacks. */
	if (has_deferred(forest))
		forest_keep(forest);
	return forest;
}

Forest *
forest_of_value(const Value *value, uint32 metric)
{
	return plant((Forest){value->summary.metrics[metric], {value}, 1});
}

Forest *
forest_of_pair(const Value *a, const Value *b, const MetricTotal *metric)
{
	return plant((Forest){*metric, {a, b}, 2});
}

/* Whether a rule is known to drop no weight. */
static bool
keeps_weight(StackRule rule)
{
	return rule.judge == NULL || rule.focus == FOCUS_SHARES;
}

int64
forest_total(const Value *value, uint32 metric)
{
	DeferredTotal *deferred;

	while (value->form == VALUE_DEFERRED && keeps_weight(value->map->rule))
		value = value->rest;
	if (value->form != VALUE_DEFERRED)
		return value->summary.metrics[metric].total;
	deferred = &value->totals[metric];
	if (!deferred->is_known)
	{
		MemoryContext caller = begin_scratch("profile total");
		const Profile *p = forest_of_value(value, metric)->profile;

		*deferred = (DeferredTotal){true, p->metrics.items[0].total};
		end_scratch(caller);
	}
	return deferred->total;
}

static bool
has_negative(const int64 *weights, uint32 count)
{
	int64 magnitude = 0;

	for (uint32 i = 0; i < count; i++)
	{
		if (weights[i] < 0)
			return true;
		add_magnitude(&magnitude, weights[i]);
	}
	return false;
}

static uint32 *
decode_frames(Forest *forest, const Stored *stored)
{
	return forest->drops_lines
			   ? get_functions(stored, forest->profile, &forest->functions)
			   : get_frames(stored, forest->profile, false);
}

GroveOutlines
forest_read_plain(Forest *forest, const Stored *plain, int side)
{
	uint32 *frames = decode_frames(forest, plain);
	StoredOutline stored =
		get_outline(plain, frames, find_metric(forest, &plain->summary));
	uint32 weighed = stored.weights ? plain->stacks : 0;

	pfree(frames);
	if (has_negative(stored.weights, weighed))
		return (GroveOutlines){0};
	outline_weigh(&stored.outline, stored.stacks, stored.weights, weighed);
	stored.outline.side = side;
	if (stored.weights)
		pfree(stored.weights);
	pfree(stored.stacks);
	return (GroveOutlines){1, {stored.outline}};
}

static GroveOutlines
read_pooled(Forest *forest, const Value *value, int side)
{
	const Profile *pooled = value->pool->symbols;
	const StackList *list = &value->stacks;
	const int64 *weights = list->weights[find_metric(forest, &value->summary)];
	StackMap *map;
	int64 *by_node;
	Outline outline;

	if (has_negative(weights, list->count))
		return (GroveOutlines){0};
	by_node = new_array(int64, pooled->stacks.nodes.count);
	for (uint32 i = 0; i < list->count; i++)
	{
		if (list->nodes[i] != DROPPED)
			by_node[list->nodes[i]] += weights[i];
	}
	outline = outline_of_weighted(&pooled->stacks, by_node);
	outline.side = side;
	pfree(by_node);

	map = stack_map_create(pooled, forest->profile, false, (StackRule){0});
	map_outline(map, &outline);
	stack_map_free(map);
	return (GroveOutlines){1, {outline}};
}

static GroveOutlines
read_picked(Forest *forest, PartList thin, int side)
{
	bool negative = false;
	Outline outline =
		thin_parts_pick(thin, forest->metric.name, forest->profile, &negative);

	outline.side = side;
	return (GroveOutlines){negative ? 0 : 1, {outline}};
}

/*
 * The context for the arrays of one symbols value, which are freed before the
 * next is read.  malloc() would return such large arrays to the kernel, and
 * getting them again takes a fifth of the time.  This keeps its first block.
 */
static MemoryContext
room_for(Forest *forest, const Stored *symbols)
{
	Size needed = (Size) symbols->nodes * ROOM_PER_NODE;

	if (needed < MIN_ROOM || needed > MAX_ROOM / 2)
		return CurrentMemoryContext;
	if (needed > forest->room_size)
	{
		leave_room(forest);
		forest->room_size = MAXALIGN(2 * needed);
		forest->room =
			GenerationContextCreate(CurrentMemoryContext, "profile outline",
									forest->room_size, MIN_ROOM, MAX_ROOM);
	}
	return forest->room;
}

static StoredOutline
decode_symbols(Forest *forest, const Stored *symbols)
{
	uint32 *frames = decode_frames(forest, symbols);
	MemoryContext caller = MemoryContextSwitchTo(room_for(forest, symbols));
	StoredOutline tree = get_tree(symbols, frames);

	MemoryContextSwitchTo(caller);
	pfree(frames);
	return tree;
}

/*
 * Weighs the tree of some symbols, or packs it with those weights, which are
 * freed.  Returns false if one is negative.
 */
static bool
weigh_symbols(Forest *forest, StoredOutline *tree, ThinSums sums, Packed *into)
{
	uint32 count = sums.symbols->stacks;

	if (sums.total != sums.magnitude)
		return false;
	if (into)
		packed_add_stacks(into, &tree->outline, forest->profile, tree->stacks,
						  sums.weights, count);
	else
	{
		MemoryContext caller =
			MemoryContextSwitchTo(room_for(forest, sums.symbols));

		outline_weigh(&tree->outline, tree->stacks, sums.weights, count);
		MemoryContextSwitchTo(caller);
	}
	pfree(sums.weights);
	return true;
}

GroveOutlines
forest_read_sums(Forest *forest, ThinSums sums)
{
	StoredOutline tree = decode_symbols(forest, sums.symbols);

	if (!weigh_symbols(forest, &tree, sums, NULL))
		return (GroveOutlines){0};
	pfree(tree.stacks);
	return (GroveOutlines){1, {tree.outline}};
}

/*
 * The sides' outlines share all but their weights.  If they are packed at
 * once, those that are returned have none.
 */
static GroveOutlines
read_summed(Forest *forest, const Grove *grove, Packed *into)
{
	StoredOutline tree =
		decode_symbols(forest, parts_tree(grove->sides[grove->side]));
	GroveOutlines outlines = {0};

	for (int side = 0; side < 2; side++)
	{
		PartList parts = grove->sides[side];

		if (parts.count == 0)
			continue;
		tree.outline.side = side;
		if (!weigh_symbols(forest, &tree,
						   thin_parts_sum(parts, forest->metric.name), into))
			return (GroveOutlines){0};
		outlines.items[outlines.count++] = tree.outline;
	}
	pfree(tree.stacks);
	return outlines;
}

static bool
is_summed(const Grove *grove)
{
	return !grove->pooled && !grove->is_picked &&
		   grove->sides[grove->side].items->symbols;
}

static GroveOutlines
read_grove(Forest *forest, const Grove *grove)
{
	int side = grove->side;
	PartList parts = grove->sides[side];

	if (grove->pooled)
		return read_pooled(forest, grove->pooled, side);
	if (is_summed(grove))
		return read_summed(forest, grove, NULL);
	if (grove->is_picked)
		return read_picked(forest, parts, side);
	return forest_read_plain(forest, part_open(parts.items), side);
}

GroveOutlines
forest_read(Forest *forest, uint32 grove_number)
{
	const Grove *grove = &forest->groves.items[grove_number];
	GroveOutlines outlines = {grove->kept_count};

	if (forest->kept == NULL)
		return read_grove(forest, grove);
	for (int i = 0; i < outlines.count; i++)
		outlines.items[i] = packed_outline(forest->kept, grove->first_kept + i);
	return outlines;
}

/* Frees their frames and ends, which the two sides may share. */
static void
free_trees(GroveOutlines *outlines)
{
	const Outline *items = outlines->items;

	for (int i = 0; i < outlines->count; i++)
	{
		if (i > 0 && items[i].frames == items[0].frames)
			break;
		pfree(items[i].frames);
		pfree(items[i].ends);
	}
}

void
forest_release(GroveOutlines *outlines)
{
	for (int i = 0; i < outlines->count; i++)
		pfree(outlines->items[i].before);
	free_trees(outlines);
}

/* Whether many nodes of a grove's tree are likely to have no weight. */
static bool
is_sparse(const Grove *grove)
{
	for (int side = 0; side < 2 && is_summed(grove); side++)
	{
		if (grove->sides[side].count > 0 &&
			!thin_parts_are_many(grove->sides[side]))
			return true;
	}
	return false;
}

/* Packs what the rules leave of a grove, and frees its weights. */
static GroveOutlines
pack_what_is_left(Forest *forest, const Grove *grove, const OutlineRules *rules)
{
	GroveOutlines outlines = read_grove(forest, grove);

	if (is_sparse(grove))
	{
		GroveOutlines whole = outlines;

		for (int i = 0; i < whole.count; i++)
			outlines.items[i] = outline_pruned(&whole.items[i]);
		forest_release(&whole);
	}
	for (int i = 0; i < outlines.count; i++)
	{
		Outline *outline = &outlines.items[i];
		Metric *sums = &forest->profile->metrics.items[outline->side];
		int64 dropped = outline_rules_apply(rules[outline->side], outline);

		sums->total -= dropped;
		sums->magnitude -= dropped;
		packed_add(forest->kept, outline, forest->profile);
		pfree(outline->before);
	}
	return outlines;
}

/*
 * A grove is packed as soon as it is read, so that the next can use the same
 * memory.  Returns false if a weight is negative.
 */
static bool
keep_grove(Forest *forest, Grove *grove, const OutlineRules *rules)
{
	GroveOutlines outlines;

	grove->first_kept = forest->kept->outlines.count;
	if (is_summed(grove) && !is_sparse(grove) && !has_deferred(forest))
		outlines = read_summed(forest, grove, forest->kept);
	else
		outlines = pack_what_is_left(forest, grove, rules);
	grove->kept_count = outlines.count;
	free_trees(&outlines);
	return outlines.count > 0;
}

static bool
keep_groves(Forest *forest)
{
	uint64 own_nodes = forest->profile->stacks.nodes.count;
	bool can_keep = true;
	OutlineRules rules[2];

	if (forest->grove_nodes * sizeof(uint32) > MAX_KEPT_BYTES)
		return false;

	/* Each side may have all nodes, and a reader adds the forest's own tree. */
	forest->kept =
		packed_create((forest->grove_nodes + forest->groves.count + own_nodes) *
						  forest->side_count,
					  forest->common_factor);
	for (int side = 0; side < 2; side++)
		rules[side] = outline_rules(forest->values[side], forest->profile);
	for (uint32 i = 0; can_keep && i < forest->groves.count; i++)
		can_keep = keep_grove(forest, &forest->groves.items[i], rules) &&
				   packed_bytes(forest->kept) <= MAX_KEPT_BYTES;
	for (int side = 0; side < 2; side++)
		outline_rules_free(rules[side]);
	leave_room(forest);
	return can_keep;
}

bool
forest_keep(Forest *forest)
{
	if (forest->kept || forest->groves.count == 0 || keep_groves(forest))
		return true;
	forest_unite(forest);
	return false;
}
