/*
 * sentry_spans.h
 *		Sentry's transactions and root spans, which lead to parts of profiles.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_SENTRY_SPANS_H
#define PGPROFILE_SERVE_PROTOCOLS_SENTRY_SPANS_H

#include "pgprofile/serve/delivery/batch.h"

/*
 * Each adds the root spans of an item, whose JSON may be NULL.  One that lacks
 * its ids or times is logged and dropped, and the rest of its envelope is still
 * stored.
 */
extern bool add_transaction(Batch *batch, const char *service, json_t *event,
							Refusal *refusal);
extern bool add_spans(Batch *batch, const char *service, json_t *item,
					  Refusal *refusal);

/* In microseconds, or 0 if the transaction has no valid times. */
extern int64 transaction_duration(const json_t *event);

#endif
