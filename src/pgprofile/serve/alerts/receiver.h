/*
 * receiver.h
 *		The addresses of --alertmanager, --webhook and --public-url.
 *
 * A receiver's URL may be a secret, so neither the log nor the database gets
 * it.  These functions exit if an address is invalid, and do not quote it.
 */
#ifndef PGPROFILE_SERVE_ALERTS_RECEIVER_H
#define PGPROFILE_SERVE_ALERTS_RECEIVER_H

#include "pgprofile/serve/http/outgoing.h"

typedef enum ReceiverType
{
	RECEIVER_ALERTMANAGER,
	RECEIVER_WEBHOOK,
} ReceiverType;

typedef struct Receiver
{
	ReceiverType type;
	char *name; /* its type and a hash of its URL, for the log and the store */
	Outgoing *outgoing;
} Receiver;

/* Takes the option's value, a URL or @FILE.  Call it before threads start. */
extern Receiver receiver_create(ReceiverType type, const char *value);

/* The explorer's address, ending in a slash. */
extern char *read_public_url(const char *value);

#endif
