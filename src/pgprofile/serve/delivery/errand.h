/*
 * errand.h
 *		Forwards one file of an outbox, or keeps its items.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_ERRAND_H
#define PGPROFILE_SERVE_DELIVERY_ERRAND_H

#include "pgprofile/serve/delivery/rate_limits.h"
#include "pgprofile/serve/delivery/spool.h"
#include "pgprofile/serve/delivery/upstream.h"

typedef enum ErrandResult
{
	ERRAND_DONE,	 /* the file has left the outbox */
	ERRAND_FAILED,	 /* it must be tried again after a pause */
	ERRAND_DEFERRED, /* it is too large to be sent beside others */
} ErrandResult;

typedef struct Errand
{
	Spool *spool;
	const Upstream *upstream; /* if NULL, all items are kept */
	Outgoing *outgoing;
	RateLimits *limits;

	char *name;	   /* of the file */
	bool is_alone; /* no other errand of this outbox is running */

	/* errand_run() sets these. */
	ErrandResult result;
	int retry_after;	 /* the seconds that the upstream has asked for */
	int internal_errors; /* statuses 500 since this errand was last done */
} Errand;

/* Takes an Errand, and can be a thread's function. */
extern void *errand_run(void *argument);

#endif
