/*
 * queue.c
 *		A first-in, first-out queue that passes work between threads.
 */
#include "pgprofile/serve/queue.h"

typedef struct QueueCell
{
	void *item;
	struct QueueCell *next;
} QueueCell;

void
queue_add(Queue *queue, void *item)
{
	QueueCell *cell = pg_malloc(sizeof(QueueCell));

	*cell = (QueueCell){item};
	pthread_mutex_lock(&queue->lock);
	if (queue->head == NULL)
		queue->head = cell;
	else
		queue->tail->next = cell;
	queue->tail = cell;
	pthread_cond_signal(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
}

static void *
take(Queue *queue, bool waits)
{
	void *item = NULL;
	QueueCell *cell;

	pthread_mutex_lock(&queue->lock);
	while (waits && queue->head == NULL && !queue->is_closed)
		pthread_cond_wait(&queue->changed, &queue->lock);
	cell = queue->head;
	if (cell)
	{
		item = cell->item;
		queue->head = cell->next;
	}
	pthread_mutex_unlock(&queue->lock);
	pg_free(cell);
	return item;
}

void *
queue_take(Queue *queue)
{
	return take(queue, true);
}

void *
queue_try_take(Queue *queue)
{
	return take(queue, false);
}

void
queue_close(Queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->is_closed = true;
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
}
