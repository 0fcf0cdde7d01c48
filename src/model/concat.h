/*
 * concat.h
 *		Joins profiles, keeping every sample.
 */
#ifndef PROFILE_CONCAT_H
#define PROFILE_CONCAT_H

#include "model/profile.h"

typedef struct Concat Concat;

extern Concat *concat_begin(void);

/*
 * Copies a profile's samples, which it must have.  Threads of different parts
 * are one thread if they share an id and a scope.  A part's scope is its
 * profiler_id, else its event_id, else last_resort.
 */
extern void concat_add(Concat *concat, const Profile *part, Str last_resort);

/* The whole of one or more parts.  Only ties in time depend on their order. */
extern Profile *concat_finish(Concat *concat);

/* Widens an extent by another: the union of the ranges, and the sums. */
extern void extent_add(Extent *extent, Extent other);

/*
 * Takes one more part into a whole's format, extent and default metric, as a
 * merge does too.  The part's default is given by its number in the whole.
 */
extern void combine_summary(Profile *whole, bool first, ProfileFormat format,
							Extent extent, uint32 default_metric);

/* Of two profiles' default metrics, whether a should be that of both. */
extern bool default_metric_wins(Str a, Str b);

#endif
