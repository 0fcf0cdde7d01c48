/*
 * workers.h
 *		The threads that fill and deliver batches.
 *
 * There are config.jobs of them, which bounds the memory of all requests
 * together.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_WORKERS_H
#define PGPROFILE_SERVE_DELIVERY_WORKERS_H

#include "pgprofile/serve/delivery/batch.h"

extern void workers_start(void);

/* After join_threads(). */
extern void workers_stop(void);

typedef bool BatchFiller(void *argument, Batch *batch, Refusal *refusal);

/*
 * Waits while a worker fills an empty batch and delivers it.  If this succeeds,
 * the batch is committed or in the spool.  Either way, the caller frees it.
 */
extern bool submit_batch(BatchFiller *fill, void *argument, Batch *batch,
						 Refusal *refusal);

#endif
