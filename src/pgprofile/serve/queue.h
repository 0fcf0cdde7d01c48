/*
 * queue.h
 *		A first-in, first-out queue that passes work between threads.
 */
#ifndef PGPROFILE_SERVE_QUEUE_H
#define PGPROFILE_SERVE_QUEUE_H

#include "postgres_fe.h"

#include <pthread.h>

typedef struct Queue
{
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct QueueCell *head;
	struct QueueCell *tail;
	bool is_closed;
} Queue;

/* clang-format off */
#define QUEUE_INITIALIZER {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER}
/* clang-format on */

extern void queue_add(Queue *queue, void *item);

/* Waits for the oldest item.  Returns NULL once it is closed and empty. */
extern void *queue_take(Queue *queue);

/* The same, but it returns NULL rather than wait. */
extern void *queue_try_take(Queue *queue);

/* Ends all waiting.  The items that are left can still be taken. */
extern void queue_close(Queue *queue);

#endif
