/*
 * forest.h
 *		One metric of one or two values, read as a series of outlines.
 *
 * A top list or a pruned graph only adds weights, so it does not need the union
 * of a merge's rows.  It can read each plain part as one outline, and all thin
 * parts with the same symbols as another, or as several if those are large.
 * Only their frames are interned.  A value that has much of its pool is one
 * outline too.  Any other stacks are copied to the forest's own tree.  The
 * rules of a deferred value are applied to each outline; see restack.h.
 *
 * This is right only while no weight is negative, since a stack whose weights
 * cancel must vanish.  A reader that meets one starts again on the union.
 */
#ifndef PROFILE_FOREST_H
#define PROFILE_FOREST_H

#include "model/packed.h"
#include "storage/thin_parts.h"
#include "storage/value.h"

/* Is given each outline that is read, and must free it. */
typedef struct OutlineTaker
{
	void (*take)(Outline outline, void *arg);
	void *arg;
} OutlineTaker;

/* Stacks that share one tree: parts of either side, or a pooled value. */
typedef struct Grove
{
	PartList sides[2];
	const Value *pooled;
	int side;		/* the only one, unless thin parts are summed */
	bool is_picked; /* from its symbols */
} Grove;

typedef struct Forest
{
	MetricTotal metric;
	const Value *values[2];
	uint32 side_count;

	/*
	 * Has the frames, the forest's own tree, and a metric for each side.  The
	 * metrics' totals include the groves.
	 */
	Profile *profile;
	VECTOR(Grove) groves;
	uint64 grove_nodes;	 /* in all their trees */
	int64 common_factor; /* of the totals of their rows */
	Packed *kept;		 /* their outlines, after forest_keep() */
	uint32 kept_count;	 /* a reader may append others */

	/* A reader may set this if the lines of named functions do not matter. */
	bool drops_lines;
	FunctionCache functions; /* of the profile */
} Forest;

/* A forest of one side, with this metric of the value. */
extern Forest *forest_of_value(const Value *value, uint32 metric);

/* A forest of two sides.  One that is NULL or lacks the metric is empty. */
extern Forest *forest_of_pair(const Value *a, const Value *b,
							  const MetricTotal *metric);

/* The total of a metric, in a value that may be deferred. */
extern int64 forest_total(const Value *value, uint32 metric);

/* Gives the forest a new profile, whose tree has every stack, and no groves. */
extern void forest_unite(Forest *forest);

/*
 * Decodes the groves, and adds their frames to the forest's profile.  Stops and
 * returns false if it meets a negative weight.
 */
extern bool forest_read(Forest *forest, OutlineTaker taker);

/* Likewise for a plain value, which need not be one of the forest's. */
extern bool forest_read_plain(Forest *forest, const Stored *plain, int side,
							  OutlineTaker taker);

/*
 * Likewise for two sides' sums over the same symbols, whose weights it frees.
 * One side may be zeroed.
 */
extern bool forest_read_sums(Forest *forest, const ThinSums *sums,
							 OutlineTaker taker);

/*
 * Decodes all groves and keeps them, for a reader that needs them at once.  If
 * they are too large for that or a weight is negative, it unites the forest
 * instead, and returns false.
 */
extern bool forest_keep(Forest *forest);

#endif
