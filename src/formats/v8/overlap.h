/*
 * v8/overlap.h
 *		Chooses among recordings that sampled one thread at the same time.
 *
 * The Performance panel, console.profile() and a page's own Profiler can all
 * run at once, and each writes its recording into the trace.
 */
#ifndef PROFILE_V8_OVERLAP_H
#define PROFILE_V8_OVERLAP_H

#include "base/base.h"

/* Who started a recording, in the order in which DevTools prefers them. */
typedef enum V8Source
{
	SOURCE_INTERNAL,  /* the trace itself */
	SOURCE_INSPECTOR, /* console.profile() */
	SOURCE_OTHER
} V8Source;

/* A recording, from its first sample to its last. */
typedef struct V8Stretch
{
	uint32 thread;
	V8Source source;
	int64 first;
	int64 last;
} V8Stretch;

/*
 * By stretch, whether to keep it.  One is dropped if it overlaps a kept one of
 * a better source, or of the same source and an earlier beginning.
 */
extern bool *v8_choose_stretches(const V8Stretch *stretches, uint32 count);

#endif
