/*
 * thin_sum.h
 *		Adds thin values that have the same symbols, without reading those.
 *
 * The result is a thin value without samples or metadata, and merging it gives
 * the same as merging the rows.  It takes time only for their lists of stacks.
 * In return there is no original whose header it could copy: its digest is 0,
 * and its counts of frames and nodes are only upper bounds.
 */
#ifndef PROFILE_THIN_SUM_H
#define PROFILE_THIN_SUM_H

#include "storage/stored.h"

/* Appends a key for a summary's metrics, their units, and the default. */
extern void put_measures(StringInfo out, const Summary *summary);

/* Takes one or more whole thin values, for which that key must be the same. */
extern void thin_sum(StringInfo out, const Str *values, uint32 count);

/* If so, only flattening the value tells its digest and its exact counts. */
static inline bool
thin_is_sum(const Stored *thin)
{
	return thin->digest == 0 && thin->summary.detail == DETAIL_STACKS;
}

/* The exact count of a sum's frames, given the inner value of its symbols. */
extern uint32 thin_sum_frames(const Stored *thin, const Stored *symbols);

/*
 * How much of a merge's range a thin value takes: the largest of its summed
 * absolute weights, its duration and its count of profiles, as a fraction of
 * 2^63.  Values whose fractions sum to less than 1 cannot overflow a merge.
 */
extern double thin_fullness(const Stored *thin);

#endif
