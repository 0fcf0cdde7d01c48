/*
 * pprof_times.h
 *		The start and the duration of a pprof file in a batch.
 *
 * Many agents put the end of their interval where pprof has its start.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_PPROF_TIMES_H
#define PGPROFILE_SERVE_PROTOCOLS_PPROF_TIMES_H

#include "pgprofile/serve/delivery/batch.h"

/* In nanoseconds; 0 if the file has none. */
typedef struct PprofTimes
{
	int64 start;
	int64 duration;
} PprofTimes;

/* Returns whether the file is a pprof. */
extern bool read_pprof_times(const Batch *batch, Place file, PprofTimes *times);

/* The file must be a pprof, and the last that was added to the batch. */
extern void set_pprof_start(Batch *batch, Place *file, int64 start);

#endif
