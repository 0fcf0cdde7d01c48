/*
 * clock.c
 *		A library to preload into PostgreSQL, whose clock the soak then sets.
 *
 * The file that SOAK_CLOCK names holds the seconds to add, as an int64_t.  It
 * is mapped, because PostgreSQL also reads its clock in signal handlers, where
 * libfaketime's way of rereading a file is not safe.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define NANOSECONDS_PER_MICROSECOND 1000

static const volatile int64_t *offset;

static __attribute__((constructor)) void
map_offset(void)
{
	const char *path = getenv("SOAK_CLOCK");
	int file = path ? open(path, O_RDONLY) : -1;

	offset = mmap(NULL, sizeof(*offset), PROT_READ, MAP_SHARED, file, 0);
	if (offset == MAP_FAILED)
		abort();
	close(file);
}

int
gettimeofday(struct timeval *restrict tv, void *restrict tz)
{
	struct timespec real;

	clock_gettime(CLOCK_REALTIME, &real);
	tv->tv_sec = real.tv_sec + *offset;
	tv->tv_usec = real.tv_nsec / NANOSECONDS_PER_MICROSECOND;
	return 0;
}
