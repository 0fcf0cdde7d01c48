/*
 * protocol.h
 *		How each family of agents sends profiles, and wants to be answered.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_PROTOCOL_H
#define PGPROFILE_SERVE_PROTOCOLS_PROTOCOL_H

#include "pgprofile/serve/delivery/batch.h"

typedef struct Protocol
{
	const char *name;

	/* The body's Content-Encoding has been decoded. */
	bool (*read)(const Request *request, Str body, Batch *batch,
				 Refusal *refusal);

	void (*reply_success)(Request *request, const Batch *batch);
	void (*reply_refusal)(Request *request, const Refusal *refusal);

	bool is_for_browsers; /* pages of any origin may send it */

	/* The limit on a request, if it is not config.max_bytes. */
	const int64 *max_bytes;

	/* If a body can begin with the token: a copy of that, or NULL. */
	char *(*find_token)(Str start);
} Protocol;

extern const Protocol sentry_protocol;
extern const Protocol ingest_protocol;
extern const Protocol push_protocol;
extern const Protocol otlp_protocol;

/* The limit on a request's size.  The protocol may be NULL. */
extern int64 protocol_max_bytes(const Protocol *protocol);

/* Decodes a Content-Encoding, which may be NULL, and reads the body. */
extern bool protocol_read(const Protocol *protocol, const Request *request,
						  const char *encoding, Str body, Batch *batch,
						  Refusal *refusal);

/*
 * Decides which other requests a batch can be a repeat of.  If the request
 * states an id or a time, those are the equal ones from the same sender.  If it
 * does not, there are none, since equal profiles can be measured twice.
 */
extern bool protocol_mark(const Request *request, bool states_id_or_time,
						  Batch *batch, Refusal *refusal);

/* For protocols that have 400 for all bad input, and no 422. */
extern int plain_status(const Refusal *refusal);

#endif
