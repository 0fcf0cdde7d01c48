/*
 * upstream.h
 *		The Sentry project that a DSN names, and what it is sent.
 *
 * Items go on byte for byte.  The envelope's header cannot, in three members:
 *
 * - dsn: Sentry refuses an envelope that names another DSN than its request.
 * - trace.public_key: Sentry finds a trace's sampling rules by this key.
 * - sent_at: Sentry takes the time since then for an error of the sender's
 *   clock, and would move the events of an envelope that has waited.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_UPSTREAM_H
#define PGPROFILE_SERVE_DELIVERY_UPSTREAM_H

#include "pgprofile/serve/http/outgoing.h"

typedef struct Upstream
{
	const char *dsn;
	char *endpoint; /* the address for outgoing_create() */
	char *key;
} Upstream;

/* Returns false unless it is http[s]://KEY@HOST[:PORT][/PATH]/PROJECT. */
extern bool upstream_init(Upstream *upstream, const char *dsn);

/*
 * Blanks the sender's key for us in an envelope's header, so that it reaches
 * neither the disk nor Sentry.  upstream_post() fills in the upstream's.
 */
extern void upstream_blank_key(json_t *envelope_header, Str key);

/*
 * Posts an envelope that has waited so many nanoseconds.  "sender" is an object
 * of the HTTP headers that describe its sender.
 */
extern PostOutcome upstream_post(const Upstream *upstream, Outgoing *outgoing,
								 const json_t *envelope_header, Str items,
								 json_t *sender, int64 waited);

#endif
