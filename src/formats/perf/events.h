/*
 * perf/events.h
 *		Makes metrics of the events that perf recorded.
 *
 * A metric's name depends on which other events the file has, and the default
 * on how often each occurs, so records are weighed once all have been read.
 */
#ifndef PROFILE_PERF_EVENTS_H
#define PROFILE_PERF_EVENTS_H

#include "model/profile.h"

/* Initialize it with zeros. */
typedef struct PerfEvents
{
	Dict texts; /* as printed; numbers the list */
	VECTOR(struct PerfEvent) list;
	VECTOR(struct PerfRecord) records; /* by sample */
} PerfEvents;

#define NO_PERIOD (-1)

/* Notes the event of the profile's next sample.  Its text may be empty. */
extern void perf_note_record(PerfEvents *events, Str text, int64 period);

/* Adds the metrics, weighs every sample, and chooses the default. */
extern void perf_weigh_records(PerfEvents *events, Profile *p);

#endif
