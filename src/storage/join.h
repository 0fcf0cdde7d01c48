/*
 * join.h
 *		Concatenates stored values, to the same result in any order or grouping.
 *
 * Threads are the same if their id and scope are.  A recording without a
 * profiler_id or event_id must keep its threads apart from those of all other
 * recordings, even of its own copies.  So their scope is the recording's digest
 * and the number of the copy, as in "00c4f1a2b3d4e5f6-0".  If a part is itself
 * a concatenation, its copies are renumbered to follow those of earlier parts.
 *
 * A value does not remember its parts, so grouping can still affect the result
 * in two ways.  A part without a start time takes the start of the first group
 * that it joins.  And where parts share a thread, that thread's samples without
 * a time stay in the order of the parts.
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
