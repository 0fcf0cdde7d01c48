/*
 * reading_cost.h
 *		What a profile will cost the queries that read it.
 *
 * A value is small because its stacks share their callers, and its samples
 * share their stacks and labels.  Many queries expand those again, and the
 * limits on reading a file do not bound the size of that.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_READING_COST_H
#define PROFILE_ANALYSIS_GRAPH_READING_COST_H

#include "storage/stored.h"

/* The sums over all the profiles of one file.  Initialize it with zeros. */
typedef struct ReadingCost
{
	uint64 samples;
	uint64 threads; /* and V8's trace links */
	uint64 metrics; /* the most of any one profile */
	uint64 weights;
	uint64 nodes;
	uint64 frames;
	uint64 json_values; /* in metadata, attributes and each sample's labels */

	/* Frames, counted once for each ... */
	uint64 stack_frames;  /* distinct stack */
	uint64 tagged_frames; /* distinct stack, thread and labels */
	uint64 sample_frames; /* sample */
	uint64 calls;		  /* run of samples that have them */

	/* Strings, likewise. */
	uint64 node_bytes;
	uint64 stack_bytes;
	uint64 sample_bytes;
	uint64 string_bytes; /* each string once */
} ReadingCost;

/*
 * While the limits are lowered, adds a profile's cost and refuses too large a
 * sum.  Otherwise it does nothing.
 */
extern void check_reading_cost(const Profile *p, ReadingCost *cost);

/* Refuses a value in a small file if its header shows it to be too large. */
extern void check_decoding_cost(const Stored *stored);

#endif
