/*
 * accumulator.h
 *		Adds up rows by the nodes of a pool.
 *
 * This is the half of a merge that sums.  Of the rows that the merge holds as
 * parts instead, an accumulator has only the summaries.
 */
#ifndef PROFILE_ANALYSIS_MERGE_ACCUMULATOR_H
#define PROFILE_ANALYSIS_MERGE_ACCUMULATOR_H

#include "storage/value.h"

typedef struct Sums
{
	int64 magnitude; /* as in a Metric */
	int64 *weights;	 /* parallel to the nodes; spare room is zero */
	int64 *of_run;	 /* by number in the run's symbols, or NULL */

	/* The sum of the parts' totals, and of their absolute values. */
	int64 held_total;
	int64 held_magnitude;
} Sums;

/* Initialize the first two fields as for merge_create(), and zero the rest. */
typedef struct Accumulator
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
} Accumulator;

/* All calls take the same pool, which must not keep details. */
extern void accumulator_add(Accumulator *acc, Pool *pool,
							const Summary *summary, StackList stacks);

extern void accumulator_add_value(Accumulator *acc, Pool *pool,
								  const Value *value);

/* Adds the summary of a row that is held, and keeps its totals apart. */
extern void accumulator_count_held(Accumulator *acc, const Summary *row);

/* Drops those totals, once the rows have been added after all. */
extern void accumulator_forget_held(Accumulator *acc);

/* The sum so far, without the rows that are held. */
extern Value *accumulator_result(Accumulator *acc, Pool *pool);

/* Adds the totals of those rows to a copy of that sum's summary. */
extern void accumulator_add_held_totals(const Accumulator *acc,
										Summary *summary);

/* As merge_mark_stacks() and merge_move(). */
extern void accumulator_mark_stacks(Accumulator *acc, Pool *pool, bool *marked);
extern void accumulator_move(Accumulator *acc, StackMap *map, Pool *pool);

#endif
