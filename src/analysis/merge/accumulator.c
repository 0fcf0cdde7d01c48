/*
 * accumulator.c
 *		Adds up rows by the nodes of a pool.
 *
 * An accumulator finds a node's position in its list through pool_slots(),
 * with no hashing.  If another accumulator has overwritten the slot meanwhile,
 * the node is just listed again.  Such duplicates are combined whenever the
 * list is full, so it stays within a few times the number of distinct nodes.
 *
 * Thin rows mostly come in runs of thousands with the same symbols.  A run is
 * summed in separate arrays, indexed directly by the stacks' numbers in those
 * symbols.  A few rows with other symbols do not end a run, since a table has
 * such rows wherever a later batch has filled gaps in the pages of an earlier
 * one.
 */
#include "analysis/merge/accumulator.h"

#include "analysis/kinds/mixed.h"
#include "storage/column.h"

#define INITIAL_CAPACITY 8

/* Adds a metric at its place in the order of names. */
static pg_noinline void
insert_metric(Accumulator *acc, uint32 place, const MetricTotal *metric)
{
	MemoryContext caller = MemoryContextSwitchTo(acc->context);
	Summary *s = &acc->summary;
	uint32 count = s->metric_count;

	check_limit(count + 1, MAX_METRICS, "number of metrics");
	check_limit((uint64) acc->count * (count + 1), MAX_WEIGHTS,
				"number of weights");
	s->metrics = grow_array(s->metrics, sizeof(MetricTotal), count, count + 1);
	acc->sums = grow_array(acc->sums, sizeof(Sums), count, count + 1);
	memmove(&s->metrics[place + 1], &s->metrics[place],
			(count - place) * sizeof(MetricTotal));
	memmove(&acc->sums[place + 1], &acc->sums[place],
			(count - place) * sizeof(Sums));
	s->metrics[place] =
		(MetricTotal){copy_str(metric->name), copy_str(metric->unit)};
	acc->sums[place] = (Sums){0, new_array(int64, acc->capacity)};
	s->metric_count++;
	s->default_metric += count > 0 && place <= s->default_metric;
	MemoryContextSwitchTo(caller);
}

/* Writes the number here of each of the row's metrics, or NOT_FOUND. */
static void
add_summary(Accumulator *acc, const Summary *row, uint32 *targets)
{
	Summary *s = &acc->summary;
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
			insert_metric(acc, place, metric);
		if (m == row->default_metric && place != s->default_metric &&
			(first || merged_default_wins(metric->name,
										  s->metrics[s->default_metric].name)))
			s->default_metric = place;

		targets[m] = NOT_FOUND;
		if (acc->only_metric.data == NULL ||
			str_equal(acc->only_metric, metric->name))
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
fold_repeats(Accumulator *acc, uint32 *slots)
{
	uint32 kept = 0;

	for (uint32 i = 0; i < acc->count; i++)
	{
		uint32 node = acc->nodes[i];
		uint32 slot = slots[node];

		CHECK_FOR_INTERRUPTS();
		if (slot >= kept || acc->nodes[slot] != node)
		{
			slot = slots[node] = kept++;
			acc->nodes[slot] = node;
		}
		for (uint32 m = 0; slot != i && m < acc->summary.metric_count; m++)
		{
			acc->sums[m].weights[slot] += acc->sums[m].weights[i];
			acc->sums[m].weights[i] = 0;
		}
	}
	acc->count = kept;
}

static pg_noinline void
make_room(Accumulator *acc, uint32 *slots, uint32 more)
{
	MemoryContext caller = MemoryContextSwitchTo(acc->context);
	uint32 capacity;

	fold_repeats(acc, slots);
	check_limit((uint64) acc->count * acc->summary.metric_count, MAX_WEIGHTS,
				"number of weights");
	capacity = Max(acc->count + acc->count / 2 + more, INITIAL_CAPACITY);
	if (capacity > acc->capacity)
	{
		capacity += acc->count / 2;
		acc->nodes =
			grow_array(acc->nodes, sizeof(uint32), acc->capacity, capacity);
		for (uint32 m = 0; m < acc->summary.metric_count; m++)
			acc->sums[m].weights = grow_array(
				acc->sums[m].weights, sizeof(int64), acc->capacity, capacity);
		acc->capacity = capacity;
	}
	MemoryContextSwitchTo(caller);
}

/* By entry of the row, its place in the accumulator's list, or DROPPED. */
static uint32 *
find_places(Accumulator *acc, uint32 *slots, const StackList *row)
{
	uint32 *places = palloc(row->count * sizeof(uint32));
	uint32 *nodes = acc->nodes;
	uint32 count = acc->count;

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
	acc->count = count;
	return places;
}

/* Returns the sum of the weights.  After an overflow the sums are unusable. */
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
place_row(Accumulator *acc, Pool *pool, const StackList *row)
{
	uint32 *slots = pool_slots(pool);

	Assert(!pool->details);
	if (acc->count + row->count > acc->capacity)
		make_room(acc, slots, row->count);
	return find_places(acc, slots, row);
}

void
accumulator_add(Accumulator *acc, Pool *pool, const Summary *summary,
				StackList stacks)
{
	uint32 targets[MAX_METRICS];
	uint32 *places;

	add_summary(acc, summary, targets);
	places = place_row(acc, pool, &stacks);
	for (uint32 m = 0; m < summary->metric_count; m++)
	{
		CHECK_FOR_INTERRUPTS();
		if (targets[m] != NOT_FOUND)
			acc->summary.metrics[targets[m]].total +=
				add_weights(&acc->sums[targets[m]], places, stacks.weights[m],
							stacks.count);
	}
	pfree(places);
}

static void
add_to_run(Accumulator *acc, const Stored *thin)
{
	ThinColumns row = thin_columns(thin, acc->run->count);
	uint32 targets[MAX_METRICS];

	add_summary(acc, &thin->summary, targets);
	for (uint32 m = 0; m < thin->summary.metric_count; m++)
	{
		Sums *sums;

		CHECK_FOR_INTERRUPTS();
		if (targets[m] == NOT_FOUND)
		{
			get_column(&row.weights, row.scratch, thin->stacks);
			continue;
		}
		sums = &acc->sums[targets[m]];
		if (unlikely(sums->of_run == NULL))
		{
			MemoryContext caller = MemoryContextSwitchTo(acc->context);

			sums->of_run = new_array(int64, acc->run->count);
			MemoryContextSwitchTo(caller);
		}
		acc->summary.metrics[targets[m]].total +=
			add_column(&row.weights, sums->of_run, row.numbers, thin->stacks,
					   &sums->magnitude);
	}
}

/* Moves one metric's sums from the run to the list. */
static void
add_run(Accumulator *acc, Pool *pool, Sums *sums)
{
	const PooledSymbols run = *acc->run;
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
	places = place_row(acc, pool, &(StackList){count, nodes});
	for (uint32 i = 0; i < count; i++)
		sums->weights[places[i]] += weights[i];
	pfree(places);
	pfree(nodes);
	pfree(weights);
	sums->of_run = NULL;
}

static void
end_run(Accumulator *acc, Pool *pool)
{
	for (uint32 m = 0; m < acc->summary.metric_count; m++)
	{
		if (acc->sums[m].of_run)
			add_run(acc, pool, &acc->sums[m]);
	}
	acc->run = acc->rival = NULL;
	acc->lead = 0;
}

/*
 * Chooses the symbols of the current run, by majority vote.  The rival is the
 * symbols that most recent rows have had.  Its lead is how many more stacks
 * those rows had than all other rows.  A run costs time and memory for every
 * stack in its symbols, so the rival takes over only once its lead exceeds that
 * number.
 */
static void
choose_run(Accumulator *acc, Pool *pool, const PooledSymbols *symbols,
		   uint32 stacks)
{
	if (acc->lead <= 0)
	{
		acc->rival = symbols;
		acc->lead = 0;
	}
	if (symbols != acc->rival || symbols == acc->run)
		acc->lead -= stacks;
	else
		acc->lead += stacks;
	if (symbols == acc->rival && acc->lead > symbols->count)
	{
		end_run(acc, pool);
		acc->run = symbols;
	}
}

static void
add_thin(Accumulator *acc, Pool *pool, const Value *thin)
{
	const PooledSymbols *symbols = pool_symbols(pool, &thin->symbols);
	uint32 metrics = thin->summary.metric_count;
	uint64 most_metrics = acc->summary.metric_count + metrics;

	choose_run(acc, pool, symbols, thin->stored->stacks);
	if (symbols == acc->run && symbols->count * most_metrics <= MAX_WEIGHTS)
		add_to_run(acc, thin->stored);
	else
		accumulator_add(acc, pool, &thin->summary,
						thin_stacks(thin->stored, symbols, metrics));
}

void
accumulator_add_value(Accumulator *acc, Pool *pool, const Value *value)
{
	if (value->form == VALUE_THIN)
		add_thin(acc, pool, value);
	else
		accumulator_add(acc, pool, &value->summary, value_stacks(value, pool));
}

/*
 * An overflow is refused now as far as the totals show it, which they do unless
 * weights are negative.  Otherwise it is refused when the parts are added up.
 */
void
accumulator_count_held(Accumulator *acc, const Summary *row)
{
	uint32 targets[MAX_METRICS];

	add_summary(acc, row, targets);
	for (uint32 m = 0; m < row->metric_count; m++)
	{
		if (targets[m] != NOT_FOUND)
		{
			Sums *sums = &acc->sums[targets[m]];

			add_magnitude(&sums->held_magnitude, row->metrics[m].total);
			sums->held_total += row->metrics[m].total;
		}
	}
}

void
accumulator_forget_held(Accumulator *acc)
{
	for (uint32 m = 0; m < acc->summary.metric_count; m++)
		acc->sums[m].held_total = acc->sums[m].held_magnitude = 0;
}

void
accumulator_add_held_totals(const Accumulator *acc, Summary *summary)
{
	for (uint32 m = 0; m < acc->summary.metric_count; m++)
	{
		int64 magnitude = acc->sums[m].magnitude;

		add_magnitude(&magnitude, acc->sums[m].held_magnitude);
		summary->metrics[m].total += acc->sums[m].held_total;
	}
}

Value *
accumulator_result(Accumulator *acc, Pool *pool)
{
	Value *result = new_array(Value, 1);
	uint32 metrics = acc->summary.metric_count;

	end_run(acc, pool);
	fold_repeats(acc, pool_slots(pool));
	*result = (Value){VALUE_POOLED, acc->summary, .pool = pool,
					  .stacks = stack_list_create(acc->count, 0, metrics)};
	result->summary.metrics = new_array(MetricTotal, metrics);
	for (uint32 i = 0; i < acc->count; i++)
		result->stacks.nodes[i] = acc->nodes[i];
	for (uint32 m = 0; m < metrics; m++)
	{
		const MetricTotal *metric = &acc->summary.metrics[m];

		CHECK_FOR_INTERRUPTS();
		result->summary.metrics[m] = (MetricTotal){
			copy_str(metric->name), copy_str(metric->unit), metric->total};
		for (uint32 i = 0; i < acc->count; i++)
			result->stacks.weights[m][i] = acc->sums[m].weights[i];
	}
	stack_list_drop_weightless(&result->stacks, metrics);
	return result;
}

void
accumulator_mark_stacks(Accumulator *acc, Pool *pool, bool *marked)
{
	end_run(acc, pool);
	for (uint32 i = 0; i < acc->count; i++)
		marked[acc->nodes[i]] = true;
}

void
accumulator_move(Accumulator *acc, StackMap *map, Pool *pool)
{
	MemoryContext caller = pool_enter(pool);

	Assert(acc->run == NULL);
	map_stacks(map, acc->nodes, acc->count, acc->nodes);
	pool_leave(pool, caller);
}
