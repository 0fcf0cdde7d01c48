/*
 * store.h
 *		The SQL that creates, fills and maintains the store.
 *
 * Each function connects if need be, and refuses as session_run() does.
 */
#ifndef PROFILE_SERVE_STORE_H
#define PROFILE_SERVE_STORE_H

#include "serve/batch.h"
#include "serve/session.h"

/* The settings of a session whose inserts may take so long. */
extern char *store_settings(int seconds);

/* Creates the extension and the store, where they are missing. */
extern bool store_create(Session *session, Refusal *refusal);

/* Commits all of a batch or nothing; nothing, too, if that was done before. */
extern bool store_insert(Session *session, const Batch *batch, int seconds,
						 Refusal *refusal);

/* Whether an insert of no profiles succeeds. */
extern bool store_probe(Session *session, int seconds, Refusal *refusal);

/* It is abandoned when the server stops. */
extern bool store_maintain(Session *session, Refusal *refusal);

#endif
