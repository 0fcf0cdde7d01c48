/*
 * merge.h
 *		Sums stored profiles by stack, without unpacking their samples.
 */
#ifndef PROFILE_MERGE_H
#define PROFILE_MERGE_H

#include "storage/stored.h"

/*
 * Adds a profile to a merge, which is NULL at first, and returns the merge.
 * It grows with distinct stacks alone, and does not depend on their order.
 */
extern Profile *merge_add(Profile *merged, const Stored *stored);

/* Adds one metric's stacks to a profile without samples, as its target. */
extern void merge_metric(Profile *into, uint32 target, const Stored *stored,
						 uint32 metric);

/* The stacks of one metric, as a profile that has no other. */
extern Profile *merge_one_metric(const Stored *stored, uint32 metric);

#endif
