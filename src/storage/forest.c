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

/* The grove for these parts.  Both sides share one if they share symbols. */
static Grove *
find_grove(Forest *forest, PartList parts, int side, Dict *digests,
		   Memo *groves)
{
	const HeldSymbols *symbols = parts.items->symbols;
	bool is_picked = symbols && thin_parts_should_pick(parts);

	if (symbols && !is_picked)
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

bool
forest_read_plain(Forest *forest, const Stored *plain, int side,
				  OutlineTaker taker)
{
	uint32 *frames = decode_frames(forest, plain);
	StoredOutline stored =
		get_outline(plain, frames, find_metric(forest, &plain->summary));
	uint32 weighed = stored.weights ? plain->stacks : 0;

	pfree(frames);
	if (has_negative(stored.weights, weighed))
		return false;
	outline_weigh(&stored.outline, stored.stacks, stored.weights, weighed);
	stored.outline.side = side;
	if (stored.weights)
		pfree(stored.weights);
	pfree(stored.stacks);
	taker.take(stored.outline, taker.arg);
	return true;
}

static bool
read_pooled(Forest *forest, const Value *value, int side, OutlineTaker taker)
{
	const Profile *pooled = value->pool->symbols;
	const StackList *list = &value->stacks;
	const int64 *weights = list->weights[find_metric(forest, &value->summary)];
	StackMap *map;
	int64 *by_node;
	Outline outline;

	if (has_negative(weights, list->count))
		return false;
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
	taker.take(outline, taker.arg);
	return true;
}

static bool
read_picked(Forest *forest, PartList thin, int side, OutlineTaker taker)
{
	bool negative = false;
	Outline outline =
		thin_parts_pick(thin, forest->metric.name, forest->profile, &negative);

	outline.side = side;
	if (!negative)
		taker.take(outline, taker.arg);
	return !negative;
}

/* The last side that has sums gets the piece's own arrays. */
static void
give_piece(Piece piece, const ThinSums *sums, OutlineTaker taker)
{
	for (int side = 0; side < 2; side++)
	{
		Outline outline = piece.tree.outline;

		if (sums[side].weights == NULL)
			continue;
		if (side == 0 && sums[1].weights)
		{
			size_t bytes = outline.count * sizeof(uint32);

			outline.frames = memcpy(new_raw(bytes), outline.frames, bytes);
			outline.ends = memcpy(new_raw(bytes), outline.ends, bytes);
		}
		outline.side = side;
		outline_weigh(&outline, piece.tree.stacks,
					  sums[side].weights + piece.first_stack,
					  piece.stack_count);
		taker.take(outline, taker.arg);
	}
	pfree(piece.tree.stacks);
}

bool
forest_read_sums(Forest *forest, const ThinSums *sums, OutlineTaker taker)
{
	const Stored *symbols = sums[sums[0].weights == NULL].symbols;
	uint32 *frames;
	Pieces *pieces;
	Piece piece;

	/* Only the digests of the sides' symbols were compared. */
	corrupt_unless(sums[1].weights == NULL ||
					   sums[1].symbols->stacks == symbols->stacks,
				   "digest");
	if (sums[0].total != sums[0].magnitude ||
		sums[1].total != sums[1].magnitude)
		return false;
	frames = decode_frames(forest, symbols);
	pieces = pieces_open(symbols, frames);
	pfree(frames);
	while (pieces_next(pieces, &piece))
		give_piece(piece, sums, taker);
	for (int side = 0; side < 2; side++)
	{
		if (sums[side].weights)
			pfree(sums[side].weights);
	}
	return true;
}

static bool
read_summed(Forest *forest, const Grove *grove, OutlineTaker taker)
{
	ThinSums sums[2] = {0};

	for (int side = 0; side < 2; side++)
	{
		if (grove->sides[side].count > 0)
			sums[side] =
				thin_parts_sum(grove->sides[side], forest->metric.name);
	}
	return forest_read_sums(forest, sums, taker);
}

static bool
is_summed(const Grove *grove)
{
	return !grove->pooled && !grove->is_picked &&
		   grove->sides[grove->side].items->symbols;
}

static bool
read_grove(Forest *forest, const Grove *grove, OutlineTaker taker)
{
	int side = grove->side;
	PartList parts = grove->sides[side];

	if (grove->pooled)
		return read_pooled(forest, grove->pooled, side, taker);
	if (is_summed(grove))
		return read_summed(forest, grove, taker);
	if (grove->is_picked)
		return read_picked(forest, parts, side, taker);
	return forest_read_plain(forest, part_open(parts.items), side, taker);
}

bool
forest_read(Forest *forest, OutlineTaker taker)
{
	for (uint32 i = 0; forest->kept && i < forest->kept_count; i++)
		taker.take(packed_outline(forest->kept, i), taker.arg);
	for (uint32 i = 0; !forest->kept && i < forest->groves.count; i++)
	{
		if (!read_grove(forest, &forest->groves.items[i], taker))
			return false;
	}
	return true;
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

typedef struct Keeping
{
	Forest *forest;
	OutlineRules rules[2];
	bool is_sparse; /* the present grove */
} Keeping;

/* Packs what the rules leave of an outline. */
static void
keep_outline(Outline outline, void *arg)
{
	const Keeping *keeping = arg;
	Forest *forest = keeping->forest;
	Metric *sums = &forest->profile->metrics.items[outline.side];
	int64 dropped;

	if (keeping->is_sparse)
	{
		Outline whole = outline;

		outline = outline_pruned(&whole);
		outline_free(&whole);
	}
	dropped = outline_rules_apply(keeping->rules[outline.side], &outline);
	sums->total -= dropped;
	sums->magnitude -= dropped;
	packed_add(forest->kept, &outline, forest->profile);
	outline_free(&outline);
}

static bool
keep_groves(Forest *forest)
{
	uint64 nodes = forest->grove_nodes;
	Keeping keeping = {forest};
	bool can_keep = true;

	if (nodes * sizeof(uint32) > MAX_KEPT_BYTES)
		return false;

	/*
	 * Each side may have all nodes, pieces repeat a few, and a reader adds the
	 * forest's own tree.
	 */
	nodes +=
		nodes / 16 + forest->groves.count + forest->profile->stacks.nodes.count;
	forest->kept =
		packed_create(nodes * forest->side_count, forest->common_factor);
	for (int side = 0; side < 2; side++)
		keeping.rules[side] =
			outline_rules(forest->values[side], forest->profile);
	for (uint32 i = 0; can_keep && i < forest->groves.count; i++)
	{
		const Grove *grove = &forest->groves.items[i];

		keeping.is_sparse = is_sparse(grove);
		can_keep =
			read_grove(forest, grove, (OutlineTaker){keep_outline, &keeping}) &&
			packed_bytes(forest->kept) <= MAX_KEPT_BYTES;
	}
	for (int side = 0; side < 2; side++)
		outline_rules_free(keeping.rules[side]);
	forest->kept_count = forest->kept->outlines.count;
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
