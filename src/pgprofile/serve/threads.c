/*
 * threads.c
 *		Background threads, and the end of the process.
 */
#include "pgprofile/serve/threads.h"

#include <stdatomic.h>

#define NAP_SECONDS 0.1

static atomic_bool stopping;
static pthread_t *threads;
static int thread_count;

pthread_t
create_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, run, argument);
	if (errno != 0)
		pg_fatal("could not start a thread: %m");
	return thread;
}

void
start_thread(void *(*run)(void *), void *argument)
{
	threads = pg_realloc(threads, (thread_count + 1) * sizeof(pthread_t));
	threads[thread_count++] = create_thread(run, argument);
}

void
join_threads(void)
{
	while (thread_count > 0)
		pthread_join(threads[--thread_count], NULL);
}

void
begin_stopping(void)
{
	stopping = true;
}

bool
is_stopping(void)
{
	return stopping;
}

bool
sleep_unless_stopping(double seconds)
{
	double end = steady_time() + seconds;

	while (!stopping && (seconds = end - steady_time()) > 0)
		pg_usleep((long) (Min(seconds, NAP_SECONDS) * 1e6));
	return !stopping;
}
