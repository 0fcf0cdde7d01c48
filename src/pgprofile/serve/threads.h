/*
 * threads.h
 *		Background threads, and the end of the process.
 */
#ifndef PGPROFILE_SERVE_THREADS_H
#define PGPROFILE_SERVE_THREADS_H

#include "pgprofile/common/cli.h"
#include "pgprofile/common/clock.h"

#include <pthread.h>

/* For the main thread only.  The function must return once is_stopping(). */
extern void start_thread(void *(*run)(void *), void *argument);
extern void join_threads(void);

extern void begin_stopping(void);
extern bool is_stopping(void);

/* Sleeps so long and returns true, or false as soon as we are stopping. */
extern bool rest(double seconds);

#endif
