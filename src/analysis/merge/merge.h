/*
 * merge.h
 *		Sums profiles by stack, without decoding their samples.
 *
 * A merge is a list of a pool's nodes with their sums.  Any number of merges,
 * such as the groups of a query, can share the pool.  Each then holds only its
 * sums, and no symbols are read twice.  A large merge also has rows that are
 * not summed yet; see storage/parts.h.  The result does not depend on the order
 * in which rows are added.
 */
#ifndef PROFILE_ANALYSIS_MERGE_MERGE_H
#define PROFILE_ANALYSIS_MERGE_MERGE_H

#include "storage/value.h"

typedef struct Merge Merge;

/*
 * An empty merge, which grows in the given context.  If a metric is named, the
 * others are listed but not summed, so they cannot cause an error.
 */
extern Merge *merge_create(MemoryContext context, Str only_metric);

/* All calls on a merge take the same pool, which must not keep details. */
extern void merge_add(Merge *merge, Pool *pool, const Summary *summary,
					  StackList stacks);

extern void merge_add_value(Merge *merge, Pool *pool, const Value *value);

/* The sum so far of one or more rows.  Adding more does not change it. */
extern Value *merge_result(Merge *merge, Pool *pool);

/* The most bytes that the merge's parts and their symbols take in the pool. */
extern size_t merge_held_bytes(const Merge *merge);

/* Interns the parts and adds them up, so that their bytes are not needed. */
extern void merge_sum_parts(Merge *merge, Pool *pool);

/*
 * Marks the nodes at which the merge has a sum.  It needs no other node of the
 * pool.
 */
extern void merge_mark_stacks(Merge *merge, Pool *pool, bool *marked);

/* After that, moves the merge to another pool, given a map into that pool. */
extern void merge_move(Merge *merge, StackMap *map, Pool *pool);

#endif
