/*
 * merge.c
 *		Sums profiles by stack, without decoding their samples.
 *
 * A merge finds a node's position in its list through pool_slots(), with no
 * hashing.  If another merge has overwritten the slot meanwhile, the node is
 * just listed again.  Such duplicates are combined whenever the list is full,
 * so it stays within a few times the number of distinct nodes.
 *
 * Thin rows mostly come in runs of thousands with the same symbols.  A run is
 * summed in separate arrays, indexed directly by the stacks' numbers in those
 * symbols.  A few rows with other symbols do not end a run, since a table has
 * such rows wherever a later batch has filled gaps in the pages of an earlier
 * one.
 *
 * Once the pool is large, stored rows are not summed but held as parts; see
 * storage/parts.h.  The merge is then the sum of its list and its parts.
 */
#include "analysis/merge/merge.h"

#include "analysis/kinds/mixed.h"
#include "base/scratch.h"
#include "storage/column.h"

#define INITIAL_CAPACITY 8

typedef struct Sums
{
	int64 magnitude; /* as in a Metric */
	int64 *weights;	 /* parallel to the nodes; spare room is zero */
	int64 *of_run;	 /* by number in the run's symbols, or NULL */

	/* The sum of the parts' totals, and of their absolute values. */
	int64 held_total;
	int64 held_magnitude;
} Sums;

struct Merge
{
	MemoryContext context;
	Str only_metric;
	Summary summary;
	Sums *sums; /* like the summary's metrics */
	uint32 *nodes;
	uint32 count;
	uint32 capacity;

	/* Symbols in the pool, or NULL; see choose_run(). */
	const PooledSymbols *run;
	const PooledSymbols *rival;
	int64 lead;

	VECTOR(Part) parts;
	bool was_read; /* a result has been taken */
};

Merge *
merge_create(MemoryContext context, Str only_metric)
{
	Merge *merge = MemoryContextAllocZero(context, sizeof(Merge));

	merge->context = context;
	merge->only_metric = only_metric;
	return merge;
}

/* Adds a metric at its place in the order of names. */
static pg_noinline void
insert_metric(Merge *merge, uint32 place, const MetricTotal *metric)
{
	MemoryContext caller = MemoryContextSwitchTo(merge->context);
	Summary *s = &merge->summary;
	uint32 count = s->metric_count;

	check_limit(count + 1, MAX_METRICS, "number of metrics");
	check_limit((uint64) merge->count * (count + 1), MAX_WEIGHTS,
				"number of weights");
	s->metrics = grow_array(s->metrics, sizeof(MetricTotal), count, count + 1);
	merge->sums = grow_array(merge->sums, sizeof(Sums), count, count + 1);
	memmove(&s->metrics[place + 1], &s->metrics[place],
			(count - place) * sizeof(MetricTotal));
	memmove(&merge->sums[place + 1], &merge->sums[place],
			(count - place) * sizeof(Sums));
	s->metrics[place] =
		(MetricTotal){copy_str(metric->name), copy_str(metric->unit)};
	merge->sums[place] = (Sums){0, new_array(int64, merge->capacity)};
	s->metric_count++;
	s->default_metric += count > 0 && place <= s->default_metric;
	MemoryContextSwitchTo(caller);
}

/* Writes the merge's metric for each of the row's, or NOT_FOUND for none. */
static void
add_summary(Merge *merge, const Summary *row, uint32 *targets)
{
	Summary *s = &merge->summary;
	bool first = s->metric_count == 0;
	uint32 place = 0;

	/* Both lists of metrics are in the order of names. */
	for (uint32 m = 0; m < row->metric_count; m++, place++)
	{
		const MetricTotal *metric = &row->metrics[m];
		int order = 1;

		while (place < s->metric_count &&
			   (order = str_compare(s->metrics[place].name, metric->name)) < 0)
			place++;
		if (order != 0)
			insert_metric(merge, place, metric);
		if (m == row->default_metric && place != s->default_metric &&
			(first || merged_default_wins(metric->name,
										  s->metrics[s->default_metric].name)))
			s->default_metric = place;

		targets[m] = NOT_FOUND;
		if (merge->only_metric.data == NULL ||
			str_equal(merge->only_metric, metric->name))
		{
			check_same_unit(metric->name, s->metrics[place].unit, metric->unit);
			targets[m] = place;
		}
	}
	s->format = first || s->format == row->format ? row->format : FORMAT_MIXED;
	if (first)
		s->extent = row->extent;
	else
		extent_add(&s->extent, row->extent);
}

static void
fold_repeats(Merge *merge, uint32 *slots)
{
	uint32 kept = 0;

	for (uint32 i = 0; i < merge->count; i++)
	{
		uint32 node = merge->nodes[i];
		uint32 slot = slots[node];

		CHECK_FOR_INTERRUPTS();
		if (slot >= kept || merge->nodes[slot] != node)
		{
			slot = slots[node] = kept++;
			merge->nodes[slot] = node;
		}
		for (uint32 m = 0; slot != i && m < merge->summary.metric_count; m++)
		{
			merge->sums[m].weights[slot] += merge->sums[m].weights[i];
			merge->sums[m].weights[i] = 0;
		}
	}
	merge->count = kept;
}

static pg_noinline void
make_room(Merge *merge, uint32 *slots, uint32 more)
{
	MemoryContext caller = MemoryContextSwitchTo(merge->context);
	uint32 capacity;

	fold_repeats(merge, slots);
	check_limit((uint64) merge->count * merge->summary.metric_count,
				MAX_WEIGHTS, "number of weights");
	capacity = Max(merge->count + merge->count / 2 + more, INITIAL_CAPACITY);
	if (capacity > merge->capacity)
	{
		capacity += merge->count / 2;
		merge->nodes =
			grow_array(merge->nodes, sizeof(uint32), merge->capacity, capacity);
		for (uint32 m = 0; m < merge->summary.metric_count; m++)
			merge->sums[m].weights =
				grow_array(merge->sums[m].weights, sizeof(int64),
						   merge->capacity, capacity);
		merge->capacity = capacity;
	}
	MemoryContextSwitchTo(caller);
}

/* By entry of the row, its place in the merge's list, or DROPPED. */
static uint32 *
find_places(Merge *merge, uint32 *slots, const StackList *row)
{
	uint32 *places = palloc(row->count * sizeof(uint32));
	uint32 *nodes = merge->nodes;
	uint32 count = merge->count;

	for (uint32 i = 0, end = row->count; i < end; i++)
	{
		uint32 node = row->nodes[i];
		uint32 slot = DROPPED;

		if (node != DROPPED)
		{
			slot = slots[node];
			if (unlikely(slot >= count || nodes[slot] != node))
			{
				slot = slots[node] = count++;
				nodes[slot] = node;
			}
		}
		places[i] = slot;
	}
	merge->count = count;
	return places;
}

/* Returns the sum of the weights.  After an overflow the merge is unusable. */
static int64
add_weights(Sums *sums, const uint32 *places, const int64 *weights,
			uint32 count)
{
	uint64 *into = (uint64 *) sums->weights;
	uint64 total = 0;
	uint64 bits = 0;

	for (uint32 i = 0; i < count; i++)
	{
		uint64 weight = weights[i];

		if (places[i] == DROPPED)
			continue;
		into[places[i]] += weight;
		total += weight;
		bits |= weight;
	}

	/* Nearly always the weights are small and positive, and so is their sum. */
	if (likely(bits >> SAFE_WEIGHT_BITS == 0))
		add_magnitude(&sums->magnitude, (int64) total);
	else
	{
		for (uint32 i = 0; i < count; i++)
			add_magnitude(&sums->magnitude,
						  places[i] == DROPPED ? 0 : weights[i]);
	}
	return (int64) total;
}

/* Makes room for a row's stacks, and finds their places. */
static uint32 *
place_row(Merge *merge, Pool *pool, const StackList *row)
{
	uint32 *slots = pool_slots(pool);

	Assert(!pool->details);
	if (merge->count + row->count > merge->capacity)
		make_room(merge, slots, row->count);
	return find_places(merge, slots, row);
}

void
merge_add(Merge *merge, Pool *pool, const Summary *summary, StackList stacks)
{
	uint32 targets[MAX_METRICS];
	uint32 *places;

	add_summary(merge, summary, targets);
	places = place_row(merge, pool, &stacks);
	for (uint32 m = 0; m < summary->metric_count; m++)
	{
		CHECK_FOR_INTERRUPTS();
		if (targets[m] != NOT_FOUND)
			merge->summary.metrics[targets[m]].total +=
				add_weights(&merge->sums[targets[m]], places, stacks.weights[m],
							stacks.count);
	}
	pfree(places);
}

static void
add_to_run(Merge *merge, const Stored *thin)
{
	ThinColumns row = thin_columns(thin, merge->run->count);
	uint32 targets[MAX_METRICS];

	add_summary(merge, &thin->summary, targets);
	for (uint32 m = 0; m < thin->summary.metric_count; m++)
	{
		Sums *sums;

		CHECK_FOR_INTERRUPTS();
		if (targets[m] == NOT_FOUND)
		{
			get_column(&row.weights, row.scratch, thin->stacks);
			continue;
		}
		sums = &merge->sums[targets[m]];
		if (unlikely(sums->of_run == NULL))
		{
			MemoryContext caller = MemoryContextSwitchTo(merge->context);

			sums->of_run = new_array(int64, merge->run->count);
			MemoryContextSwitchTo(caller);
		}
		merge->summary.metrics[targets[m]].total +=
			add_column(&row.weights, sums->of_run, row.numbers, thin->stacks,
					   &sums->magnitude);
	}
}

/* Moves one metric's sums from the run to the list. */
static void
add_run(Merge *merge, Pool *pool, Sums *sums)
{
	const PooledSymbols run = *merge->run;
	uint32 *nodes = new_array(uint32, run.count);
	int64 *weights = sums->of_run;
	uint32 *places;
	uint32 count = 0;

	/* The list gets room only for the stacks that have a sum. */
	CHECK_FOR_INTERRUPTS();
	for (uint32 i = 0; i < run.count; i++)
	{
		int64 weight = weights[i];

		nodes[count] = run.nodes[i];
		weights[count] = weight;
		count += weight != 0;
	}
	places = place_row(merge, pool, &(StackList){count, nodes});
	for (uint32 i = 0; i < count; i++)
		sums->weights[places[i]] += weights[i];
	pfree(places);
	pfree(nodes);
	pfree(weights);
	sums->of_run = NULL;
}

static void
end_run(Merge *merge, Pool *pool)
{
	for (uint32 m = 0; m < merge->summary.metric_count; m++)
	{
		if (merge->sums[m].of_run)
			add_run(merge, pool, &merge->sums[m]);
	}
	merge->run = merge->rival = NULL;
	merge->lead = 0;
}

/*
 * Chooses the symbols of the current run, by majority vote.  The rival is the
 * symbols that most recent rows have had.  Its lead is how many more stacks
 * those rows had than all other rows.  A run costs time and memory for every
 * stack in its symbols, so the rival takes over only once its lead exceeds that
 * number.
 */
static void
choose_run(Merge *merge, Pool *pool, const PooledSymbols *symbols,
		   uint32 stacks)
{
	if (merge->lead <= 0)
	{
		merge->rival = symbols;
		merge->lead = 0;
	}
	if (symbols != merge->rival || symbols == merge->run)
		merge->lead -= stacks;
	else
		merge->lead += stacks;
	if (symbols == merge->rival && merge->lead > symbols->count)
	{
		end_run(merge, pool);
		merge->run = symbols;
	}
}

static void
add_thin(Merge *merge, Pool *pool, const Value *thin)
{
	const PooledSymbols *symbols = pool_symbols(pool, &thin->symbols);
	uint32 metrics = thin->summary.metric_count;
	uint64 most_metrics = merge->summary.metric_count + metrics;

	choose_run(merge, pool, symbols, thin->stored->stacks);
	if (symbols == merge->run && symbols->count * most_metrics <= MAX_WEIGHTS)
		add_to_run(merge, thin->stored);
	else
		merge_add(merge, pool, &thin->summary,
				  thin_stacks(thin->stored, symbols, metrics));
}

static void
sum_value(Merge *merge, Pool *pool, const Value *value)
{
	if (value->form == VALUE_THIN)
		add_thin(merge, pool, value);
	else
		merge_add(merge, pool, &value->summary, value_stacks(value, pool));
}

/*
 * An overflow is refused now as far as the totals show it, which they do unless
 * weights are negative.  Otherwise it is refused when the parts are added up.
 */
static void
hold_value(Merge *merge, Pool *pool, const Value *value, HeldSymbols *symbols)
{
	Part part = pool_hold(pool, part_of(value->stored, symbols));
	uint32 targets[MAX_METRICS];
	MemoryContext caller;

	add_summary(merge, &value->summary, targets);
	for (uint32 m = 0; m < value->summary.metric_count; m++)
	{
		if (targets[m] != NOT_FOUND)
		{
			Sums *sums = &merge->sums[targets[m]];

			add_magnitude(&sums->held_magnitude,
						  value->summary.metrics[m].total);
			sums->held_total += value->summary.metrics[m].total;
		}
	}
	if (symbols)
		symbols->stacks_held += value->stored->stacks;
	caller = MemoryContextSwitchTo(merge->context);
	VECTOR_PUSH(merge->parts) = part;
	MemoryContextSwitchTo(caller);
}

static void
sum_or_hold(Merge *merge, Pool *pool, const Value *value)
{
	HeldSymbols *symbols = NULL;

	if (value->form == VALUE_THIN)
		symbols = pool_choose_symbols(pool, &value->symbols);
	if (symbols ||
		(value->form == VALUE_PLAIN && pool_should_hold(pool, value->stored)))
		hold_value(merge, pool, value, symbols);
	else
		sum_value(merge, pool, value);
}

typedef void (*AddValue)(Merge *merge, Pool *pool, const Value *value);

/* Adds parts whose time ranges and counts the merge has already. */
static void
add_parts(Merge *merge, Pool *pool, PartList parts, AddValue add)
{
	Extent extent = merge->summary.extent;

	for (uint32 i = 0; i < parts.count; i++)
	{
		MemoryContext caller = begin_scratch("profile part");

		merge->summary.extent = (Extent){NO_TIME, NO_TIME};
		add(merge, pool, value_of_part(&parts.items[i]));
		end_scratch(caller);
	}
	merge->summary.extent = extent;
}

void
merge_sum_parts(Merge *merge, Pool *pool)
{
	PartList parts = {merge->parts.items, merge->parts.count};

	parts_sort(parts);
	add_parts(merge, pool, parts, sum_value);
	VECTOR_FREE(merge->parts);
	for (uint32 m = 0; m < merge->summary.metric_count; m++)
		merge->sums[m].held_total = merge->sums[m].held_magnitude = 0;
}

static void
add_value(Merge *merge, Pool *pool, const Value *value)
{
	AddValue add = sum_or_hold;

	/* A window would add up the same parts again for each of its rows. */
	if (unlikely(merge->was_read))
	{
		merge_sum_parts(merge, pool);
		add = sum_value;
	}
	if (value->form == VALUE_PARTS)
	{
		add(merge, pool, value->rest);
		add_parts(merge, pool, value->parts, add);
	}
	else
		add(merge, pool, value);
}

/* If the sum so far must change a unit, the merge starts again from it. */
static pg_noinline const Value *
settle_units(Merge *merge, Pool *pool, const Value *value)
{
	const Value *agreed = agree_on_units(value, &merge->summary);

	if (must_agree_on_units(&merge->summary, &value->summary))
	{
		const Value *sum =
			agree_on_units(merge_result(merge, pool), &value->summary);

		*merge = *merge_create(merge->context, merge->only_metric);
		add_value(merge, pool, sum);
	}
	return agreed;
}

void
merge_add_value(Merge *merge, Pool *pool, const Value *value)
{
	if (unlikely(units_differ(&merge->summary, &value->summary)))
		value = settle_units(merge, pool, value);
	add_value(merge, pool, value);
}

/* The sum of the list, without the parts. */
static Value *
pooled_result(Merge *merge, Pool *pool)
{
	Value *result = new_array(Value, 1);
	uint32 metrics = merge->summary.metric_count;

	end_run(merge, pool);
	fold_repeats(merge, pool_slots(pool));
	*result = (Value){VALUE_POOLED, merge->summary, .pool = pool,
					  .stacks = stack_list_create(merge->count, 0, metrics)};
	result->summary.metrics = new_array(MetricTotal, metrics);
	for (uint32 i = 0; i < merge->count; i++)
		result->stacks.nodes[i] = merge->nodes[i];
	for (uint32 m = 0; m < metrics; m++)
	{
		const MetricTotal *metric = &merge->summary.metrics[m];

		CHECK_FOR_INTERRUPTS();
		result->summary.metrics[m] = (MetricTotal){
			copy_str(metric->name), copy_str(metric->unit), metric->total};
		for (uint32 i = 0; i < merge->count; i++)
			result->stacks.weights[m][i] = merge->sums[m].weights[i];
	}
	stack_list_drop_weightless(&result->stacks, metrics);
	return result;
}

Value *
merge_result(Merge *merge, Pool *pool)
{
	Value *rest = pooled_result(merge, pool);
	PartList parts = {NULL, merge->parts.count};
	Value *result;

	merge->was_read = true;
	if (parts.count == 0)
		return rest;
	parts.items = memcpy(raw_array(Part, parts.count), merge->parts.items,
						 parts.count * sizeof(Part));
	result = value_of_parts(rest, parts);
	for (uint32 m = 0; m < merge->summary.metric_count; m++)
	{
		int64 magnitude = merge->sums[m].magnitude;

		add_magnitude(&magnitude, merge->sums[m].held_magnitude);
		result->summary.metrics[m].total += merge->sums[m].held_total;
	}
	return result;
}

size_t
merge_held_bytes(const Merge *merge)
{
	const HeldSymbols *last = NULL;
	size_t bytes = 0;

	for (uint32 i = 0; i < merge->parts.count; i++)
	{
		const Part *part = &merge->parts.items[i];

		bytes += part->bytes.len;
		if (part->symbols && part->symbols != last)
		{
			last = part->symbols;
			bytes += last->bytes.len;
		}
	}
	return bytes;
}

void
merge_mark_stacks(Merge *merge, Pool *pool, bool *marked)
{
	end_run(merge, pool);
	for (uint32 i = 0; i < merge->count; i++)
		marked[merge->nodes[i]] = true;
}

void
merge_move(Merge *merge, StackMap *map, Pool *pool)
{
	MemoryContext caller = pool_enter(pool);

	Assert(merge->run == NULL);
	map_stacks(map, merge->nodes, merge->count, merge->nodes);
	pool_leave(pool, caller);
	for (uint32 i = 0; i < merge->parts.count; i++)
		merge->parts.items[i] = pool_hold(pool, merge->parts.items[i]);
}
