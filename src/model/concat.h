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

/*
 * Returns the concatenation of the parts, of which there must be at least one.
 * Their order affects only samples with equal times.
 */
extern Profile *concat_finish(Concat *concat);

#endif
