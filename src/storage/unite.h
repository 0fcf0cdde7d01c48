/*
 * unite.h
 *		Interns the stacks of parts, for what needs their union.
 *
 * The summary is that of the merge, so it has all of the parts' metrics.
 */
#ifndef PROFILE_UNITE_H
#define PROFILE_UNITE_H

#include "storage/parts.h"

/*
 * Adds sorted parts to a profile without samples.  The weights of metric i go
 * to its metric targets[i], or nowhere if that is NOT_FOUND.
 */
extern void unite_in_profile(PartList parts, const Summary *summary,
							 Profile *into, const uint32 *targets);

/*
 * Adds what a rule makes of sorted parts to a pool, and returns those stacks.
 * The rest is a profile with more of them and with the summary's metrics, to
 * which this adds the plain parts.
 */
extern StackList unite_in_pool(PartList parts, const Summary *summary,
							   Profile *rest, Pool *pool, StackRule rule);

#endif
