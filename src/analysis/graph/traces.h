/*
 * traces.h
 *		The stacks that belong to each trace id.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_TRACES_H
#define PROFILE_ANALYSIS_GRAPH_TRACES_H

#include "model/profile.h"

/* One id on one thread and stack.  Stacks with the same names are one. */
typedef struct Trace
{
	TraceLink link; /* without an event, unless V8 gave one */
	int64 samples;
} Trace;

typedef struct Traces
{
	VECTOR(Trace) list;
	uint32 *order; /* by id, thread and stack */
} Traces;

extern Traces find_traces(const Profile *p);

#endif
