/*
 * join.h
 *		Concatenates stored values, to the same result in any order or grouping.
 *
 * A recording without a profiler_id or event_id must keep its threads apart
 * from all others, even from its own copies.  So their scope is its digest and
 * the number of the copy, as in "00c4f1a2b3d4e5f6-0".  The copies within a part
 * that is a concatenation itself are numbered on from those before it.
 *
 * Grouping can still show in two ways, since a value does not remember its
 * parts.  One without a start begins with the group that it first joins.  And
 * where parts share a thread, its samples without a time are in their order.
 */
#ifndef PROFILE_JOIN_H
#define PROFILE_JOIN_H

#include "storage/stored.h"

/* Takes at least two values, which all have samples. */
extern Profile *stored_join(const Stored *parts, uint32 count);

/*
 * The parts of one file are joined before any has a digest.  So they get a
 * provisional scope, which settle_scopes() then turns into one of the above:
 * "00c4f1a2b3d4e5f6-0/2", with the digest of the whole, is its second origin.
 */
extern Str provisional_scope(uint32 origin);
extern void settle_scopes(Profile *whole);

#endif
