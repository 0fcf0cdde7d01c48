/*
 * clock.h
 *		The monotonic clock and the time of day.
 */
#ifndef PGPROFILE_COMMON_CLOCK_H
#define PGPROFILE_COMMON_CLOCK_H

#include "postgres_fe.h"

/* In a second. */
#define NANOSECONDS INT64CONST(1000000000)
#define MICROSECONDS INT64CONST(1000000)

/* Seconds on the monotonic clock, for deadlines. */
extern double steady_time(void);

/* Nanoseconds since 1970. */
extern int64 wall_time(void);

#endif
