/*
 * forward.h
 *		Sends on to Sentry the items that are not profiles.
 *
 * Each service of --forward has an outbox: a spool below --spool, and a thread
 * that empties it.  So a request waits only for the disk, and one upstream
 * holds up neither another nor any profile.
 *
 * A file leaves its outbox once each of its items has been taken by Sentry, or
 * else has been written to the database's spool, bound for other_items.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_FORWARD_H
#define PGPROFILE_SERVE_DELIVERY_FORWARD_H

#include "pgprofile/serve/http/http.h"

/* Reads each --forward, or exits. */
extern void forward_prepare(void);

/* After delivery_start(), and before any request. */
extern void forward_start(void);

extern bool is_forwarded(const char *service);

/*
 * Writes these items of a request to the outbox of a service that is forwarded.
 * If that is full it returns false, and the caller must keep them.
 */
extern bool forward_items(const Request *request, const char *service,
						  const json_t *envelope_header, Str items);

/* How many envelopes wait in all outboxes. */
extern int64 forward_backlog(void);

#endif
