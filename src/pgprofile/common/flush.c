/*
 * flush.c
 *		Sends large statements over a nonblocking connection in linear time.
 *
 * After each partial write, libpq moves the rest to the start of its buffer.  A
 * nonblocking write only fills the socket, so a file of 64 MB would be moved
 * 300 times.  libpq's blocking mode has no time limit, so we make the socket
 * itself block, with one.
 */
#include "pgprofile/common/flush.h"

#include <sys/socket.h>
#include <sys/time.h>

/*
 * Short, since the server may in turn be waiting for us to read its results.
 * On a Unix-domain socket, it starts again whenever the server reads some.
 */
#define SEND_MICROSECONDS 20000

/* libpq reads after a partial write.  A limit of 0 would mean none. */
#define RECEIVE_MICROSECONDS 1

static bool
set_limit(int socket, int name, int microseconds)
{
	struct timeval limit = {0, microseconds};

	return setsockopt(socket, SOL_SOCKET, name, &limit, sizeof(limit)) == 0;
}

int
flush_steadily(PGconn *conn)
{
	int unsent = PQflush(conn);
	int socket = PQsocket(conn);

	/* Encryption reports no partial writes, so with it nothing is moved. */
	if (unsent <= 0 || PQsslInUse(conn) || PQgssEncInUse(conn) ||
		!set_limit(socket, SO_SNDTIMEO, SEND_MICROSECONDS) ||
		!set_limit(socket, SO_RCVTIMEO, RECEIVE_MICROSECONDS))
		return unsent;
	pg_set_block(socket);
	unsent = PQflush(conn);

	/* After an error, libpq may have closed it. */
	if (PQsocket(conn) == socket)
		pg_set_noblock(socket);
	return unsent;
}
