/*
 * deadline.h
 *		Closes the connections of clients that take too long.
 *
 * libmicrohttpd's own timeout starts again with every byte, so a client that
 * trickles could keep its thread and its memory for ever.
 */
#ifndef PGPROFILE_SERVE_HTTP_DEADLINE_H
#define PGPROFILE_SERVE_HTTP_DEADLINE_H

#include "pgprofile/serve/http/http.h"

/* For MHD_OPTION_NOTIFY_CONNECTION.  A new one has config.timeout_seconds. */
extern void deadline_track(void *unused, struct MHD_Connection *connection,
						   void **context,
						   enum MHD_ConnectionNotificationCode event);

/* Sets its deadline to so many seconds from now, or with 0 removes it. */
extern void deadline_set(struct MHD_Connection *connection, int seconds);

/* The function of the thread that closes connections past their deadline. */
extern void *deadline_enforce(void *unused);

#endif
