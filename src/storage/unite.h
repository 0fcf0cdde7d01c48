/*
 * unite.h
 *		Adds up the stacks of parts, for what needs their union.
 *
 * The parts are sorted.  The summary is that of the merge, so it has all of the
 * parts' metrics.  The rest is a profile with the merge's other stacks, and
 * with those of its metrics that are wanted, in the same order.  It is used up.
 */
#ifndef PROFILE_UNITE_H
#define PROFILE_UNITE_H

#include "storage/parts.h"

/* Appends the stored form of the union. */
extern void unite_in_bytes(StringInfo out, PartList parts,
						   const Summary *summary, Profile *rest);

/*
 * Adds the union to a profile without samples.  The weights of the rest's
 * metric i go to its metric targets[i].
 */
extern void unite_in_profile(PartList parts, const Summary *summary,
							 Profile *rest, Profile *into,
							 const uint32 *targets);

/*
 * Adds what a rule makes of the union to a pool, and returns those stacks.  All
 * metrics must be wanted.
 */
extern StackList unite_in_pool(PartList parts, const Summary *summary,
							   Profile *rest, Pool *pool, StackRule rule);

/*
 * Whether the parts are thin, and have so few stacks that hashing those is
 * faster than ranking their frames.
 */
extern bool parts_are_few(PartList parts);

/*
 * Adds thin parts to a profile stack by stack.  The summary's metric i goes to
 * targets[i], or nowhere if that is NOT_FOUND.
 */
extern void unite_by_hashing(PartList thin, const Summary *summary,
							 Profile *into, const uint32 *targets);

#endif
