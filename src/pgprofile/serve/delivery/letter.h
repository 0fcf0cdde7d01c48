/*
 * letter.h
 *		An envelope that waits to be forwarded, as a file of an outbox.
 *
 * A file is the gzip of a line of JSON, and then the envelope:
 *
 *		{"service": "shop", "received": NANOSECONDS, "sender": {HTTP HEADERS}}
 */
#ifndef PGPROFILE_SERVE_DELIVERY_LETTER_H
#define PGPROFILE_SERVE_DELIVERY_LETTER_H

#include "pgprofile/serve/http/http.h"

typedef struct Letter
{
	const char *service;
	int64 received;
	json_t *sender;
	Str envelope;

	/* These own the above. */
	json_t *label;
	StringInfoData text;
} Letter;

/* Fills an empty buffer with the file for these items of a request. */
extern void letter_encode(const Request *request, const char *service,
						  const json_t *envelope_header, Str items,
						  StringInfo file);

/* Refuses with 413 if it has more bytes than the room.  Free it either way. */
extern bool letter_decode(Letter *letter, Str file, int64 room,
						  Refusal *refusal);
extern void letter_free(Letter *letter);

#endif
