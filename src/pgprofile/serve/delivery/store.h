/*
 * store.h
 *		Creates and maintains the store.
 *
 * Each function connects if need be, and refuses as session_run() does.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_STORE_H
#define PGPROFILE_SERVE_DELIVERY_STORE_H

#include "pgprofile/serve/delivery/session.h"

/* As session_connect(), but the database must have the extension. */
extern bool store_connect(Session *session, Refusal *refusal);

/* Creates the extension and the store, where they are missing. */
extern bool store_create(Session *session, Refusal *refusal);

/* It is abandoned when the server stops. */
extern bool store_maintain(Session *session, Refusal *refusal);

#endif
