/*
 * sentry_items.h
 *		The items of a Sentry envelope, from a request or from an outbox.
 *
 *		if (items_open(&items, text, refusal))
 *			while (items_next(&items))
 *				... use items.type, items.item.payload and so on ...
 *		is_valid = items_close(&items);
 */
#ifndef PGPROFILE_SERVE_DELIVERY_SENTRY_ITEMS_H
#define PGPROFILE_SERVE_DELIVERY_SENTRY_ITEMS_H

#include "pgprofile/serve/delivery/batch.h"
#include "wire/envelope.h"

typedef struct Items
{
	json_t *envelope_header;
	const char *event_id; /* of the envelope, or NULL */

	/* The current item. */
	EnvelopeItem item;
	json_t *header;
	const char *type;
	int number; /* from 1 */

	EnvelopeCursor cursor;
	Refusal *refusal;
	bool has_failed;
} Items;

/* The text must outlive the items.  Close them even if this fails. */
extern bool items_open(Items *items, Str text, Refusal *refusal);

/* Moves to the next item.  Returns false at the end, or at a fault. */
extern bool items_next(Items *items);

/* Returns false if there was a fault, which the refusal then describes. */
extern bool items_close(Items *items);

/* Appends the current item to another envelope, byte for byte. */
extern void items_copy(const Items *items, StringInfo envelope);

/* Adds the current item to a batch, as a row of other_items. */
extern bool items_keep(const Items *items, const char *service, Batch *batch,
					   Refusal *refusal);

#endif
