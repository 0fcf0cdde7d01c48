/*
 * merge.c
 *		Sums profiles by stack, without decoding their samples.
 *
 * This decides which rows go to the accumulator.  Once the pool is large,
 * stored rows are held as parts instead; see storage/parts.h.  The merge is
 * then the sum of its accumulator and its parts.
 */
#include "analysis/merge/merge.h"

#include "analysis/kinds/mixed.h"
#include "analysis/merge/accumulator.h"
#include "base/scratch.h"

struct Merge
{
	Accumulator acc;
	VECTOR(Part) parts;
	bool is_on_trial; /* it has parts, and none of them is large */
	bool was_read;	  /* a result has been taken */
};

Merge *
merge_create(MemoryContext context, Str only_metric)
{
	Merge *merge = MemoryContextAllocZero(context, sizeof(Merge));

	merge->acc = (Accumulator){context, only_metric};
	return merge;
}

void
merge_add(Merge *merge, Pool *pool, const Summary *summary, StackList stacks)
{
	accumulator_add(&merge->acc, pool, summary, stacks);
}

static void
sum_value(Merge *merge, Pool *pool, const Value *value)
{
	accumulator_add_value(&merge->acc, pool, value);
}

static void
hold_value(Merge *merge, Pool *pool, const Value *value, HeldSymbols *symbols)
{
	Part part = pool_hold(pool, part_of(value->stored, symbols));
	MemoryContext caller;

	accumulator_count_held(&merge->acc, &value->summary);
	if (symbols)
		symbols->stacks_held += value->stored->stacks;
	merge->is_on_trial = (merge->is_on_trial || merge->parts.count == 0) &&
						 symbols && !pool_should_hold(pool, symbols->inner);
	caller = MemoryContextSwitchTo(merge->acc.context);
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
	Extent extent = merge->acc.summary.extent;

	for (uint32 i = 0; i < parts.count; i++)
	{
		MemoryContext caller = begin_scratch("profile part");

		merge->acc.summary.extent = (Extent){NO_TIME, NO_TIME};
		add(merge, pool, value_of_part(&parts.items[i]));
		end_scratch(caller);
	}
	merge->acc.summary.extent = extent;
}

void
merge_sum_parts(Merge *merge, Pool *pool)
{
	PartList parts = {merge->parts.items, merge->parts.count};

	parts_sort(parts);
	add_parts(merge, pool, parts, sum_value);
	VECTOR_FREE(merge->parts);
	merge->is_on_trial = false;
	accumulator_forget_held(&merge->acc);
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
	if (unlikely(merge->is_on_trial && pool->trial_nodes == 0))
		merge_sum_parts(merge, pool);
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
	const Value *agreed = agree_on_units(value, &merge->acc.summary);

	if (must_agree_on_units(&merge->acc.summary, &value->summary))
	{
		const Value *sum =
			agree_on_units(merge_result(merge, pool), &value->summary);

		*merge = *merge_create(merge->acc.context, merge->acc.only_metric);
		add_value(merge, pool, sum);
	}
	return agreed;
}

void
merge_add_value(Merge *merge, Pool *pool, const Value *value)
{
	if (unlikely(units_differ(&merge->acc.summary, &value->summary)))
		value = settle_units(merge, pool, value);
	add_value(merge, pool, value);
}

Value *
merge_result(Merge *merge, Pool *pool)
{
	Value *rest = accumulator_result(&merge->acc, pool);
	PartList parts = {NULL, merge->parts.count};
	Value *result;

	merge->was_read = true;
	if (parts.count == 0)
		return rest;
	parts.items = memcpy(raw_array(Part, parts.count), merge->parts.items,
						 parts.count * sizeof(Part));
	result = value_of_parts(rest, parts);
	accumulator_add_held_totals(&merge->acc, &result->summary);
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
	accumulator_mark_stacks(&merge->acc, pool, marked);
}

void
merge_move(Merge *merge, StackMap *map, Pool *pool)
{
	accumulator_move(&merge->acc, map, pool);
	for (uint32 i = 0; i < merge->parts.count; i++)
		merge->parts.items[i] = pool_hold(pool, merge->parts.items[i]);
}
