/*
 * ties.h
 *		Orders the samples that different parts of a concatenation have in one
 *		thread at one time.
 *
 * The encoder keeps such ties in the order in which they were added.  That of
 * the parts would differ between concat(concat(a, c), b) and concat(a, b, c),
 * so a tie between parts is settled by the samples' content instead.
 */
#ifndef PROFILE_TIES_H
#define PROFILE_TIES_H

#include "model/profile.h"

/* By part, the number of the first sample that is not in it or before it. */
extern void settle_ties(Profile *p, const uint32 *part_ends);

#endif
