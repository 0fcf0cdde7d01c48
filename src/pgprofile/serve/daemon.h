/*
 * daemon.h
 *		Listens, receives requests within the limits, and hands them on.
 */
#ifndef PGPROFILE_SERVE_DAEMON_H
#define PGPROFILE_SERVE_DAEMON_H

#include "postgres_fe.h"

/* Takes the address, so that a wrong one is known early.  Both exit if not. */
extern void daemon_bind(void);
extern void daemon_start(void);

/* After daemon_start(): where it listens, as in "http://127.0.0.1:4040". */
extern const char *daemon_url(void);

/* Answers the requests that have begun, and closes all connections. */
extern void daemon_stop(void);

#endif
