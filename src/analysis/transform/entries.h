/*
 * entries.h
 *		A profile's weights, taken out to be edited and put back.
 *
 * An entry is a sample or, in a profile without samples, a stack.  So one
 * transform serves both, and the sums by stack come out right by themselves.
 * Give an entry or a trace link the stack DROPPED to drop it.
 */
#ifndef PROFILE_ANALYSIS_TRANSFORM_ENTRIES_H
#define PROFILE_ANALYSIS_TRANSFORM_ENTRIES_H

#include "model/stack_map.h"

typedef struct Entries
{
	uint32 count;
	Sample *samples;
	int64 **weights; /* by metric, then entry */
} Entries;

/* Leaves the profile with its symbols, but no samples and no weight. */
extern Entries entries_take(Profile *p);

extern void entries_restore(Profile *p, Entries entries);

/* Moves every entry and link to the stack that its old one maps to. */
extern void entries_move(Profile *p, Entries entries, const uint32 *stacks);

static inline Sample
link_as_sample(const TraceLink *link)
{
	return (Sample){link->offset, link->stack, link->thread, link->trace_id};
}

/* Raises an error, which names what was asked for, if there are no samples. */
extern void require_samples(ProfileDetail detail, const char *asked_for);

#endif
