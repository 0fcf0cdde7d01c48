/*
 * daemon.h
 *		Listens, receives requests within the limits, and hands them on.
 */
#ifndef PGPROFILE_SERVE_DAEMON_H
#define PGPROFILE_SERVE_DAEMON_H

#include "postgres_fe.h"

/* Binds the socket, or exits, so that a wrong address is reported early. */
extern void daemon_bind(void);

/* Begins to accept connections, or exits. */
extern void daemon_start(void);

/* After daemon_start(): where it listens, as in "http://127.0.0.1:4040". */
extern const char *daemon_url(void);

/* Answers the requests that have begun, and closes all connections. */
extern void daemon_stop(void);

#endif
