/*
 * graft.h
 *		Adds an outline's nodes to a tree that is too large for the CPU's cache.
 */
#ifndef PROFILE_GRAFT_H
#define PROFILE_GRAFT_H

#include "model/outline.h"

/* Whether grafting this many nodes is faster than profile_call() on each. */
extern bool should_graft(const Profile *into, uint32 nodes);

/*
 * Returns the profile's node for each of the outline's, whose frames must be
 * the profile's.  New nodes are added in depth-first order.
 */
extern uint32 *graft_outline(Profile *into, const Outline *outline);

#endif
