/*
 * straggler.h
 *		Finds out when a backend exits, after we have closed its connection.
 *
 * PostgreSQL keeps its end of the socket open until the process is gone.  So we
 * keep a duplicate of our end, shut it down for writing, and wait for the end
 * of the stream.  That needs no second connection, and no privilege.
 */
#ifndef PGPROFILE_COMMON_STRAGGLER_H
#define PGPROFILE_COMMON_STRAGGLER_H

#include "postgres_fe.h"

/* Tells the backend that we have gone.  The socket must be nonblocking. */
extern void straggler_watch(int socket);

/* Waits for up to so many seconds.  A host that has vanished counts too. */
extern bool straggler_has_exited(int socket, int seconds);

#endif
