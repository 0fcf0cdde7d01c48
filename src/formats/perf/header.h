/*
 * perf/header.h
 *		What is used of the comments that "perf script --header" prints.
 */
#ifndef PROFILE_PERF_HEADER_H
#define PROFILE_PERF_HEADER_H

#include "model/profile.h"

#define NANOSECOND_DIGITS 9

/* Initialize it with zeros. */
typedef struct PerfHeader
{
	/* Callers are at their calls already, and not where those return to. */
	bool has_call_addresses;

	/* One moment on two clocks, if the recording was made with --clockid. */
	bool has_reference;
	int64 time_of_day;
	int64 perf_time;
} PerfHeader;

extern void perf_read_header_line(PerfHeader *header, Str line);

/* The time of day for a record's time, or NO_TIME if it cannot be known. */
extern int64 perf_time_of_day(const PerfHeader *header, int64 time);

#endif
