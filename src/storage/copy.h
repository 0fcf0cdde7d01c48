/*
 * copy.h
 *		Copies a profile in memory, so that a lazy value need not be encoded.
 */
#ifndef PROFILE_COPY_H
#define PROFILE_COPY_H

#include "model/profile.h"

/*
 * Copies the metadata, threads, samples and links of a profile into one that
 * has metrics of the same names.  The array maps each stack of the source to a
 * stack of the target, or to DROPPED.
 */
extern void copy_rest(Profile *to, const Profile *from, const uint32 *stacks);

/* The profile that encoding and then decoding would give. */
extern Profile *canonical_copy(const Profile *p);

#endif
