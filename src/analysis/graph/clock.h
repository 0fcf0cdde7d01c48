/*
 * clock.h
 *		When each sample of a timeline begins and ends, for a picture.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_CLOCK_H
#define PROFILE_ANALYSIS_GRAPH_CLOCK_H

#include "model/profile.h"

typedef struct Period
{
	int64 start;
	int64 end; /* after the start, unless both are the largest int64 */
} Period;

typedef struct Clock
{
	/*
	 * Whether the periods are nanoseconds from the profile's start.  If any
	 * sample lacks a time, they are each thread's summed weight instead.
	 */
	bool is_time;
	Period *periods; /* by sample; a thread's do not overlap */
} Clock;

/* Times the samples of a decoded profile that have weight in this metric. */
extern Clock clock_samples(const Profile *p, uint32 metric);

#endif
