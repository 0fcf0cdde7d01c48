/*
 * copy.h
 *		Copies of a profile in memory, which spare a lazy value the encoder.
 */
#ifndef PROFILE_COPY_H
#define PROFILE_COPY_H

#include "model/profile.h"

/*
 * Copies the metadata, threads, samples and links of a profile into one that
 * has metrics of the same names.  The array says what each stack becomes, or
 * that it is DROPPED.
 */
extern void copy_rest(Profile *to, const Profile *from, const uint32 *stacks);

/* What encoding and then decoding would give. */
extern Profile *canonical_copy(const Profile *p);

#endif
