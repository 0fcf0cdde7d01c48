/*
 * workers.c
 *		The threads that fill and deliver batches.
 *
 * Small batches that are in the queue together share a transaction, which costs
 * the database less.  A worker never waits for more to arrive.  If that
 * transaction fails, each is delivered alone and has its own outcome.
 */
#include "pgprofile/serve/delivery/workers.h"

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/delivery/delivery.h"
#include "pgprofile/serve/delivery/insert.h"
#include "pgprofile/serve/queue.h"
#include "pgprofile/serve/threads.h"

/* A larger batch could keep the others waiting. */
#define MAX_SHARING_BYTES (INT64CONST(512) * 1024)

/* It is on the stack of a thread that waits until it is done. */
typedef struct Job
{
	BatchFiller *fill;
	void *argument;
	Batch *batch;
	Refusal *refusal;
	double arrived;

	pthread_cond_t finished;
	bool is_done;
	bool succeeds;
} Job;

static pthread_t *workers;
static Queue queue = QUEUE_INITIALIZER;

/* Guards is_done and succeeds of every job. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool
submit_batch(BatchFiller *fill, void *argument, Batch *batch, Refusal *refusal)
{
	Job job = {fill, argument, batch, refusal, steady_time()};

	batch_init(batch, wall_time());
	pthread_cond_init(&job.finished, NULL);
	queue_add(&queue, &job);
	pthread_mutex_lock(&lock);
	while (!job.is_done)
		pthread_cond_wait(&job.finished, &lock);
	pthread_mutex_unlock(&lock);
	pthread_cond_destroy(&job.finished);
	return job.succeeds;
}

static void
finish(Job *job, bool succeeds)
{
	pthread_mutex_lock(&lock);
	job->succeeds = succeeds;
	job->is_done = true;
	pthread_cond_signal(&job->finished);
	pthread_mutex_unlock(&lock);
}

static void
run_alone(Job *job)
{
	finish(job, deliver(job->batch, job->arrived, job->refusal));
}

static void
run_together(Job **jobs, int count)
{
	const Batch *batches[MAX_BATCHES_TOGETHER];
	bool are_stored;

	for (int i = 0; i < count; i++)
		batches[i] = jobs[i]->batch;
	are_stored =
		count > 1 && deliver_together(batches, count, jobs[0]->arrived);
	for (int i = 0; i < count; i++)
	{
		if (are_stored)
			finish(jobs[i], true);
		else
			run_alone(jobs[i]);
	}
}

static bool
is_small(const Batch *batch)
{
	return batch->limit - batch->room <= MAX_SHARING_BYTES;
}

/*
 * Runs this job, and the small ones that wait behind it.  Any other job ends
 * the run, so that a worker holds at most one large batch, and the small ones
 * do not wait while many bad requests are decompressed.
 */
static void
run_from(Job *job)
{
	Job *small[MAX_BATCHES_TOGETHER];
	Job *large = NULL;
	int count = 0;

	do
	{
		bool is_filled = job->fill(job->argument, job->batch, job->refusal);

		if (!is_filled || batch_is_empty(job->batch))
		{
			finish(job, is_filled);
			break;
		}
		if (!is_small(job->batch))
		{
			large = job;
			break;
		}
		small[count++] = job;
	} while (count < MAX_BATCHES_TOGETHER &&
			 (job = queue_try_take(&queue)) != NULL);

	run_together(small, count);
	if (large)
		run_alone(large);
}

static void *
work(void *unused)
{
	Job *job;

	while ((job = queue_take(&queue)) != NULL)
		run_from(job);
	return NULL;
}

void
workers_start(void)
{
	workers = pg_malloc(config.jobs * sizeof(pthread_t));
	for (int i = 0; i < config.jobs; i++)
		workers[i] = create_thread(work, NULL);
}

void
workers_stop(void)
{
	queue_close(&queue);
	for (int i = 0; i < config.jobs; i++)
		pthread_join(workers[i], NULL);
	pfree(workers);
}
