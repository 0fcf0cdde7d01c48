/*
 * timeline.h
 *		Samples in time: their order, and the wall time between them.
 */
#ifndef PROFILE_TIMELINE_H
#define PROFILE_TIMELINE_H

#include "model/profile.h"

#define SAMPLES STR("samples")
#define COUNT STR("count")
#define WALL STR("wall")
#define NANOSECONDS STR("nanoseconds")

/*
 * The sample numbers by thread, then time; ties keep the order in which they
 * were added.  Threads come by number, or by thread_ranks if that is given.
 */
extern uint32 *timeline_order(const Profile *p, const uint32 *thread_ranks);

/* The sample numbers by time alone, with ties likewise. */
extern uint32 *timeline_interleaved(const Profile *p);

/*
 * By sample number, the gap to its thread's next sample.  A thread's last
 * sample gets the mean gap, and a lone one 10 ms; one without a time gets 0.
 * The order is timeline_order()'s, or NULL if the samples are in it already.
 */
extern int64 *timeline_gaps(const Profile *p, const uint32 *order);

/* The offset at which the last of those gaps ends, but at least 0. */
extern int64 timeline_end(const Profile *p, const int64 *gaps);

/* The smallest offset of any sample, or NO_TIME. */
extern int64 timeline_first_offset(const Profile *p);

/* The greatest offset of any sample, but at least 0. */
extern int64 timeline_last_offset(const Profile *p);

/* Subtracts origin from every offset, those of trace links too. */
extern void timeline_shift(Profile *p, int64 origin);

/* By sample, its weight in SAMPLES, or 1 where there is no such metric. */
extern const int64 *sample_counts(const Profile *p);

/*
 * Finishes the profile of a sampler that ticks, as Sentry's and V8's do: adds
 * the metrics samples, the default, and wall, and weighs every sample in both.
 * Returns timeline_end().
 */
extern int64 timeline_weigh_ticks(Profile *p);

#endif
