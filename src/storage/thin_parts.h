/*
 * thin_parts.h
 *		Reads thin parts that have the same symbols, without interning those.
 *
 * Many rows are summed in an array that is indexed by the stacks' numbers, and
 * the symbols are decoded for that one use.  This costs time for every node of
 * the symbols, however few the rows have.  So if the symbols are read again
 * for a few rows, as for each group of a query, their tree is kept, and the
 * rows' stacks are picked out of it.
 */
#ifndef PROFILE_THIN_PARTS_H
#define PROFILE_THIN_PARTS_H

#include "storage/parts.h"

/* Whether to pick the stacks.  It counts this as a use of the symbols. */
extern bool thin_parts_should_pick(PartList thin);

/* Whether the rows have enough stacks to use all those of their symbols. */
extern bool thin_parts_are_many(PartList thin);

/* One metric of some rows, summed by the numbers of their stacks. */
typedef struct ThinSums
{
	const Stored *symbols;
	int64 *weights; /* with room for one more, as a SortedTree needs */
	int64 total;
	int64 magnitude; /* exceeds the total if a weight was negative */
} ThinSums;

extern ThinSums thin_sums_begin(const Stored *symbols);

/* Adds a row, unless it lacks the metric. */
extern void thin_sums_add(ThinSums *sums, const Stored *thin, Str metric);

extern ThinSums thin_parts_sum(PartList thin, Str metric);

/*
 * Picks the stacks, with a metric's weights, and adds their frames to the
 * profile.  Sets *negative if a weight was, and the outline is then of no use.
 */
extern Outline thin_parts_pick(PartList thin, Str metric, Profile *into,
							   bool *negative);

/* Stacks, and the profile whose nodes they are. */
typedef struct PartStacks
{
	const Profile *profile;
	StackList list;
	bool owns_tree;
} PartStacks;

/*
 * The stacks, with a column of weights for each metric of the summary, which
 * must have all of the parts'.  A metric whose target is NOT_FOUND gets zeros.
 */
extern PartStacks thin_parts_stacks(PartList thin, const Summary *summary,
									const uint32 *targets);

/* One row's stacks, as nodes of the tree that is kept for its symbols. */
extern PartStacks thin_row_stacks(const Stored *thin, HeldSymbols *symbols);

/* Adds those that are not DROPPED to the pool that holds the symbols. */
extern StackList thin_row_intern(HeldSymbols *symbols, Pool *pool,
								 StackList list);

extern void part_stacks_free(PartStacks *stacks);

#endif
