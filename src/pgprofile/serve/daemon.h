/*
 * daemon.h
 *		Listens, receives requests within the limits, and hands them on.
 */
#ifndef PGPROFILE_SERVE_DAEMON_H
#define PGPROFILE_SERVE_DAEMON_H

/* Takes the address, so that a wrong one is known early.  Both exit if not. */
extern void daemon_bind(void);
extern void daemon_start(void);

/* Answers the requests that have begun, and closes all connections. */
extern void daemon_stop(void);

#endif
