/*
 * clock.h
 *		The time.
 */
#ifndef PGPROFILE_COMMON_CLOCK_H
#define PGPROFILE_COMMON_CLOCK_H

#include "postgres_fe.h"

#define NANOSECONDS INT64CONST(1000000000) /* in a second */

/* Seconds since some moment, for deadlines. */
extern double steady_time(void);

/* Nanoseconds since 1970. */
extern int64 wall_time(void);

#endif
