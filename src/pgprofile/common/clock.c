/*
 * clock.c
 *		The monotonic clock and the time of day.
 */
#include "pgprofile/common/clock.h"

#include <time.h>

static int64
read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

double
steady_time(void)
{
	return (double) read_clock(CLOCK_MONOTONIC) / NANOSECONDS;
}

int64
wall_time(void)
{
	return read_clock(CLOCK_REALTIME);
}
