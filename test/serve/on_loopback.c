/*
 * on_loopback.c
 *		Preloaded, it makes a program listen on loopback alone.
 *
 * Debian 12's debuginfod has no option for that.
 */
#include <errno.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <unistd.h>

int
bind(int socket, const struct sockaddr *address, socklen_t length)
{
	struct sockaddr_in v4;

	if (address->sa_family != AF_INET)
	{
		errno = EAFNOSUPPORT;
		return -1;
	}
	v4 = *(const struct sockaddr_in *) address;
	v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	return (int) syscall(SYS_bind, socket, &v4, sizeof(v4));
}
