/*
 * flush.h
 *		Sends large statements over a nonblocking connection in linear time.
 */
#ifndef PGPROFILE_COMMON_FLUSH_H
#define PGPROFILE_COMMON_FLUSH_H

#include "postgres_fe.h"

#include "libpq-fe.h"

/* Like PQflush(), but it waits a moment for the server to read on. */
extern int flush_steadily(PGconn *conn);

#endif
