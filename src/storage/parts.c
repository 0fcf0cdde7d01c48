/*
 * parts.c
 *		Rows that a merge holds as they are stored, without adding them up.
 */
#include "storage/parts.h"

/*
 * Interning a node of a symbols value costs about as much as holding this many
 * of its rows' stacks.  After that many, the rows are summed as they arrive.
 */
#define STACKS_HELD_PER_NODE 64

/* A trial must cost little if it fails. */
#define STACKS_TRIED_PER_NODE 4

/* Symbols with less than this part of pool->few_nodes get no trial. */
#define TRIAL_DIVISOR 8

/* A pass over a node costs about as much as holding this many. */
#define STACKS_HELD_PER_PASS 4

/* The most that a node takes in the tree that thin_parts.c may keep. */
#define BYTES_PER_KEPT_NODE (sizeof(TreeNode) + sizeof(uint32))

Part
part_of(const Stored *stored, HeldSymbols *symbols)
{
	/* A thin value's columns are read in whole words if there is room. */
	size_t needed =
		stored_size_through(stored, SECTION_STACKS) + sizeof(uint64);

	return (Part){{stored->bytes.data, Min(stored->bytes.len, needed)},
				  stored_size_through(stored, SECTION_COUNT - 1),
				  stored->stacks,
				  symbols};
}

static Str
fetch_held(const void *symbols)
{
	return ((const HeldSymbols *) symbols)->bytes;
}

HeldSymbols *
held_symbols(Str bytes)
{
	HeldSymbols *held = palloc(sizeof(HeldSymbols));

	*held = (HeldSymbols){bytes,
						  symbols_open(bytes),
						  {symbols_digest(bytes), fetch_held, held},
						  .context = CurrentMemoryContext};
	return held;
}

bool
pool_should_hold(const Pool *pool, const Stored *plain)
{
	return Max(pool->symbols->stacks.nodes.count, plain->nodes) >
		   pool->few_nodes;
}

static HeldSymbols *
hold_symbols(Pool *pool, const HeldSymbols *symbols)
{
	Str digest = symbols->source.digest;
	HeldSymbols *held = pool_find_note(pool, NOTE_OF_HELD_SYMBOLS, digest);

	if (held == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(pool_held_context(pool));

		held = held_symbols(copy_str(symbols->bytes));
		pool->largest_held =
			Max(pool->largest_held,
				held->bytes.len + held->inner->nodes * BYTES_PER_KEPT_NODE);
		pool_enter(pool);
		pool_add_note(pool, NOTE_OF_HELD_SYMBOLS, digest, held);
		pool_leave(pool, caller);
	}
	return held;
}

/* Many symbols end the trial, since they are likely to repeat each other. */
static bool
begins_trial(Pool *pool, const Stored *inner)
{
	if (inner->nodes <= pool->few_nodes / TRIAL_DIVISOR)
		return false;
	pool->trial_nodes -= Min(inner->nodes, pool->trial_nodes);
	return pool->trial_nodes > 0;
}

/* Ends the trial once these symbols have too many rows for it. */
static bool
stays_held(Pool *pool, const HeldSymbols *symbols)
{
	uint32 nodes = symbols->inner->nodes;

	if (pool_should_hold(pool, symbols->inner))
		return symbols->stacks_held / STACKS_HELD_PER_NODE <= nodes;
	if (symbols->stacks_held / STACKS_TRIED_PER_NODE > nodes)
		pool->trial_nodes = 0;
	return pool->trial_nodes > 0;
}

HeldSymbols *
pool_choose_symbols(Pool *pool, const SymbolsSource *source)
{
	HeldSymbols *symbols;

	if (pool_find_note(pool, NOTE_OF_SYMBOLS, source->digest))
		return NULL;
	symbols = pool_find_note(pool, NOTE_OF_HELD_SYMBOLS, source->digest);
	if (symbols == NULL)
	{
		symbols = held_symbols(source->fetch(source->arg));
		corrupt_unless(same_digest(symbols->source.digest, source->digest),
					   "digest");
		if (pool_should_hold(pool, symbols->inner) ||
			begins_trial(pool, symbols->inner))
			return hold_symbols(pool, symbols);
	}
	else if (stays_held(pool, symbols))
		return symbols;
	pool_symbols(pool, &symbols->source);
	return NULL;
}

void
held_symbols_count_pass(HeldSymbols *symbols)
{
	symbols->stacks_held +=
		(uint64) symbols->inner->nodes * STACKS_HELD_PER_PASS;
}

Part
pool_hold(Pool *pool, Part part)
{
	MemoryContext caller = MemoryContextSwitchTo(pool_held_context(pool));

	part.bytes = copy_str(part.bytes);
	MemoryContextSwitchTo(caller);
	pool->largest_held = Max(pool->largest_held, part.bytes.len);
	if (part.symbols)
		part.symbols = hold_symbols(pool, part.symbols);
	return part;
}

static int
compare_parts(const void *first, const void *second)
{
	const HeldSymbols *a = ((const Part *) first)->symbols;
	const HeldSymbols *b = ((const Part *) second)->symbols;

	CHECK_FOR_INTERRUPTS();
	if (a == NULL || b == NULL)
		return COMPARE(a != NULL, b != NULL);
	return str_compare(a->source.digest, b->source.digest);
}

void
parts_sort(PartList parts)
{
	if (parts.count > 1)
		qsort(parts.items, parts.count, sizeof(Part), compare_parts);
}

PartList
parts_take(PartList *sorted)
{
	PartList taken = {sorted->items, 1};

	while (taken.items->symbols && taken.count < sorted->count &&
		   compare_parts(taken.items, &taken.items[taken.count]) == 0)
		taken.count++;
	sorted->items += taken.count;
	sorted->count -= taken.count;
	return taken;
}
