/*
 * straggler.c
 *		Finds out when a backend exits, after we have closed its connection.
 */
#include "pgprofile/common/straggler.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#define KEEPALIVE_SECONDS 2
#define VANISHED_SECONDS 10

/* It fails, harmlessly, on a Unix-domain socket. */
static void
set_option(int socket, int level, int name, int value)
{
	(void) setsockopt(socket, level, name, &value, sizeof(value));
}

void
straggler_watch(int socket)
{
	/* After a failover, the old host may never answer again. */
	set_option(socket, SOL_SOCKET, SO_KEEPALIVE, true);
	set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_SECONDS);
#ifdef TCP_USER_TIMEOUT
	set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
	set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, VANISHED_SECONDS * 1000);
#endif
	shutdown(socket, SHUT_WR);
}

bool
straggler_has_exited(int socket, int seconds)
{
	char ignored[16 * 1024];

	while (poll(&(struct pollfd){socket, POLLIN}, 1, seconds * 1000) > 0)
	{
		ssize_t length = recv(socket, ignored, sizeof(ignored), 0);

		if (length <= 0)
			return length == 0 || (errno != EAGAIN && errno != EINTR);
	}
	return false;
}
