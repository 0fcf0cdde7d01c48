/*
 * threads.h
 *		Background threads, and the end of the process.
 */
#ifndef PGPROFILE_SERVE_THREADS_H
#define PGPROFILE_SERVE_THREADS_H

#include "pgprofile/common/cli.h"
#include "pgprofile/common/clock.h"

#include <pthread.h>

/* Starts a thread that the caller will join, or exits. */
extern pthread_t create_thread(void *(*run)(void *), void *argument);

/*
 * Starts one that join_threads() waits for, so it must return once
 * is_stopping().  Only the main thread may call these two.
 */
extern void start_thread(void *(*run)(void *), void *argument);
extern void join_threads(void);

extern void begin_stopping(void);
extern bool is_stopping(void);

/* Sleeps so long and returns true, or false as soon as we are stopping. */
extern bool sleep_unless_stopping(double seconds);

#endif
