/*
 * value.h
 *		A profile in whichever form it happens to be.
 *
 * Functions take a Value and ask for what they need: the summary, the stacks in
 * a pool, or the whole profile decoded.  Each form does the least work that
 * gives the answer.  For example, the summary of a stored value needs only its
 * header.  Values are immutable, so they may share parts.
 */
#ifndef PROFILE_VALUE_H
#define PROFILE_VALUE_H

#include "storage/parts.h"
#include "storage/unions.h"

typedef enum ValueForm
{
	VALUE_PLAIN,	/* stored, and self-contained */
	VALUE_THIN,		/* stored, with its symbols apart */
	VALUE_POOLED,	/* a list of stacks in a pool, from a transform or merge */
	VALUE_DECODED,	/* a profile in memory, unsorted and unpruned */
	VALUE_PARTS,	/* a large merge, whose rows are not added up yet */
	VALUE_DEFERRED, /* a transform of a large merge; see restack.h */
} ValueForm;

typedef struct DeferredTotal
{
	bool is_known;
	int64 total;
} DeferredTotal;

typedef struct Value
{
	ValueForm form;
	Summary summary;

	/*
	 * For a plain or thin value, the value itself.  For a pooled one, the
	 * original from which its samples and metadata can be decoded.
	 */
	const Stored *stored;
	SymbolsSource symbols; /* of a thin value */

	/*
	 * For a pooled value, the pool that has its stacks.  For a thin one, a pool
	 * with details, for callers that have no pool of their own.
	 */
	Pool *pool;
	StackList stacks;

	/*
	 * For a decoded value, the profile.  For a pooled one, its samples and
	 * metadata, if a transform has changed them.  Each sample's stack is then a
	 * position in the StackList, as from stored_decode_rest().  The result of a
	 * merge has no samples, so both this and stored are NULL.
	 */
	Profile *profile;

	/*
	 * A large merge is the sum of its parts, which are sorted, and of the rest.
	 * The rest is a pooled or plain value without samples, whose summary is the
	 * merge's in all but the totals.
	 */
	PartList parts;
	const struct Value *rest;
	Unions *unions;

	/*
	 * A deferred value is what this map, which is within the pool, makes of the
	 * rest.  That is a large merge or is deferred too.  The totals are not
	 * known yet, and the summary has those of the merge.
	 */
	StackMap *map;
	DeferredTotal *totals; /* by metric; forest_total() remembers them here */
} Value;

extern Value *value_of_stored(const Stored *stored);
extern Value *value_of_thin(Str bytes, SymbolsSource symbols, Pool *pool);
extern Value *value_of_profile(Profile *p);

/*
 * A large merge, whose parts this sorts.  Its totals are at first those of the
 * rest, and the caller adds the parts'.
 */
extern Value *value_of_parts(const Value *rest, PartList parts);

/* The value of a part.  If it is thin, only its stacks can be read. */
extern Value *value_of_part(const Part *part);

/*
 * The parts of a large merge.  A plain value is its own one part, and so is a
 * thin one with large symbols.  Any other value has none.
 */
extern PartList value_parts(const Value *value);

/*
 * The value's stacks, which are added to the pool if necessary.  Weights are
 * guaranteed only for the given number of leading metrics.
 */
extern StackList value_first_metrics(const Value *value, Pool *pool,
									 uint32 metrics);

/* Likewise, with the weights of all. */
static inline StackList
value_stacks(const Value *value, Pool *pool)
{
	return value_first_metrics(value, pool, value->summary.metric_count);
}

/*
 * Whether a value is pooled, and has so much of its pool that a pass over all
 * of that is cheaper than copying its stacks.
 */
extern bool value_fills_pool(const Value *value);

/* The same value in the pooled form.  The pool must keep details. */
extern Value *value_pooled(const Value *value, Pool *pool);

/* Likewise, with these stacks in place of those that value_stacks() gives. */
extern Value *value_with_stacks(const Value *value, Pool *pool,
								StackList stacks);

/* The symbols of a thin value if the pool holds them as they are, else NULL. */
static inline HeldSymbols *
value_held_symbols(const Value *value, Pool *pool)
{
	return value->form == VALUE_THIN
			   ? pool_choose_symbols(pool, &value->symbols)
			   : NULL;
}

/*
 * What a rule makes of a large merge, in the pooled form but with the merge's
 * totals.  Stacks that the rule drops are not added to the pool.
 */
extern Value *value_merge_pooled(const Value *value, Pool *pool,
								 StackRule rule);

/* Appends the stored form of a large merge. */
extern void value_encode_merge(StringInfo out, const Value *value);

/*
 * The whole profile, in any order.  It may be shared with the value, so do not
 * change it.
 */
extern Profile *value_profile(const Value *value);

/*
 * Adds a pooled value's metadata, samples and weights to a profile that was
 * made from its summary, and that has the entries of its list at these nodes.
 */
extern void value_add_samples(const Value *value, Profile *into,
							  const uint32 *nodes);

/* The whole profile as a new copy, exactly as stored_decode() would give it. */
extern Profile *value_decode(const Value *value);

/*
 * A copy of its metadata, threads, samples and links, perhaps without stacks.
 */
extern Profile *value_samples(const Value *value);

/*
 * A quick test.  If it returns false, no thread, sample or link has this
 * string.
 */
extern bool value_samples_may_have(const Value *value, Str text);

/* Whether it is a merge or a transform of one, and so has only its stacks. */
static inline bool
value_is_merge(const Value *value)
{
	return value->stored == NULL && value->profile == NULL;
}

/* Its metadata as a JSON object, or NO_STR.  The value may be deferred. */
extern Str value_meta(const Value *value);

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
