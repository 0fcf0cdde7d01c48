/*
 * delivery.h
 *		Gets each batch into the store, now or through the spool.
 */
#ifndef PROFILE_SERVE_DELIVERY_H
#define PROFILE_SERVE_DELIVERY_H

#include "serve/batch.h"
#include "serve/session.h"

/* Opens the spool and the store, or exits, and starts the background work. */
extern void delivery_start(void);

/* After join_threads(). */
extern void delivery_stop(void);

/*
 * Only config.jobs run at once.  Unpack within one, and that bounds the memory
 * of all requests together.
 */
typedef struct Job
{
	Batch batch; /* empty at first */
	Session *session;
	bool is_late;
} Job;

extern void job_begin(Job *job);
extern void job_end(Job *job);

/* If this succeeds, the batch is committed or in the spool. */
extern bool job_deliver(Job *job, Refusal *refusal);

extern bool database_is_away(void);

#endif
