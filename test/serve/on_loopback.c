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
bind(int fd, const struct sockaddr *addr, socklen_t len)
{
	struct sockaddr_in v4;

	if (addr->sa_family != AF_INET)
	{
		errno = EAFNOSUPPORT;
		return -1;
	}
	v4 = *(const struct sockaddr_in *) addr;
	v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	return (int) syscall(SYS_bind, fd, &v4, sizeof(v4));
}
