/*
 * sampling.h
 *		What a profile's metadata says of how it was sampled.
 */
#ifndef PROFILE_ANALYSIS_KINDS_SAMPLING_H
#define PROFILE_ANALYSIS_KINDS_SAMPLING_H

#include "base/base.h"

/* What is unknown is zero. */
typedef struct Sampling
{
	Str event;		   /* what caused a sample, such as "cpu" or "cycles" */
	int64 events;	   /* for each sample, if the event is not a clock */
	int64 period;	   /* nanoseconds for each sample, if it is */
	int64 wall_period; /* of a wall clock that ran beside the event */
	bool counts_all;   /* the period is a count of 1 */
} Sampling;

/* From the metadata of pprof, OTLP or JFR. */
extern Sampling read_sampling(Str meta);

#endif
