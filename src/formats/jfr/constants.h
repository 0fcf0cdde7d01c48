/*
 * jfr/constants.h
 *		Makes the stack, thread and labels of a sample out of a JFR event.
 *
 * Events share these as constants, so each is converted once for its chunk.
 */
#ifndef PROFILE_JFR_CONSTANTS_H
#define PROFILE_JFR_CONSTANTS_H

#include "formats/jfr/chunk.h"
#include "model/profile.h"

typedef struct JfrConstants JfrConstants;

/* The context holds what is known of a chunk.  Reset it between chunks. */
extern JfrConstants *jfr_constants(Profile *p, MemoryContext chunk_context);

extern void jfr_enter_chunk(JfrConstants *c, JfrChunk *chunk);

extern uint32 jfr_stack(JfrConstants *c, JfrValue event);
extern uint32 jfr_thread(JfrConstants *c, JfrValue event);

/*
 * The label "class" or "state" from the field, which may be NULL, and the ids
 * with which a tracer has marked the event.
 */
extern StringId jfr_labels(JfrConstants *c, JfrValue event, const char *field);

/* The trace id that Grafana's build of async-profiler adds, or NO_STRING. */
extern StringId jfr_trace_id(JfrConstants *c, JfrValue event);

#endif
