/*
 * value.h
 *		A profile in whichever form it happens to be.
 *
 * Functions take a Value and ask for what they need of it: the summary, the
 * stacks in a pool, or all of it decoded.  Each form then does the least work
 * that gives this.  No function changes a value, so values may share parts.
 */
#ifndef PROFILE_VALUE_H
#define PROFILE_VALUE_H

#include "storage/thin.h"

typedef enum ValueForm
{
	VALUE_PLAIN,   /* stored, and self-contained */
	VALUE_THIN,	   /* stored, with its symbols apart */
	VALUE_POOLED,  /* a list of stacks in a pool, from a transform or merge */
	VALUE_DECODED, /* a profile in memory, unsorted and unpruned */
} ValueForm;

typedef struct Value
{
	ValueForm form;
	Summary summary;

	/* Plain or thin: the value.  Pooled: where its samples and metadata are. */
	const Stored *stored;
	SymbolsSource symbols; /* of a thin value */

	/*
	 * Pooled: where its stacks are.  Thin: a pool with details, for those who
	 * have none of their own.
	 */
	Pool *pool;
	StackList stacks;

	/*
	 * Decoded: the profile.  Pooled: its samples and metadata, if they are not
	 * as stored any more.  The stacks of those are positions in the list, as
	 * stored_decode_rest() gives them.  A merge has neither this nor stored.
	 */
	Profile *profile;
} Value;

extern Value *value_of_stored(const Stored *stored);
extern Value *value_of_thin(Str bytes, SymbolsSource symbols, Pool *pool);
extern Value *value_of_profile(Profile *p);

/*
 * Its stacks, which are added to the pool if need be.  Only the first so many
 * metrics are sure to have their weights.
 */
extern StackList value_first_metrics(const Value *value, Pool *pool,
									 uint32 metrics);

/* Likewise, with the weights of all. */
static inline StackList
value_stacks(const Value *value, Pool *pool)
{
	return value_first_metrics(value, pool, value->summary.metric_count);
}

/* The same value in the pooled form.  The pool must keep details. */
extern Value *value_pooled(const Value *value, Pool *pool);

/* All of it, in any order.  It may be the value's own, so do not change it. */
extern Profile *value_profile(const Value *value);

/* All of it in a new profile, just as stored_decode() would give it. */
extern Profile *value_decode(const Value *value);

/* At least its threads, samples and links, perhaps without their stacks. */
extern const Profile *value_samples(const Value *value);

/* A quick test: if it is false, none of those has this string. */
extern bool value_samples_may_have(const Value *value, Str text);

/*
 * Adds the stacks, with what a merge keeps of their frames, to a profile
 * without samples.  The weights of metric i go to its metric targets[i], or
 * nowhere if that is NOT_FOUND.
 */
extern void value_add_stacks(const Value *value, Profile *into,
							 const uint32 *targets);

/* The same for one metric. */
extern void value_add_metric(const Value *value, uint32 metric, Profile *into,
							 uint32 target);

/* The stacks of one metric, as a profile that has no other. */
extern Profile *value_one_metric(const Value *value, uint32 metric);

#endif
