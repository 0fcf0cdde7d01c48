/*
 * ties.h
 *		Orders the samples that different parts of a concatenation have in one
 *		thread at one time.
 *
 * The encoder keeps such ties in the order in which they were added.  But the
 * order of the parts differs between concat(concat(a, c), b) and concat(a, b,
 * c), which must be equal.  So tied samples of different parts are ordered by
 * their content instead.
 */
#ifndef PROFILE_TIES_H
#define PROFILE_TIES_H

#include "model/profile.h"

/* part_ends[i] is the number of samples in parts 0 to i. */
extern void settle_ties(Profile *p, const uint32 *part_ends);

#endif
