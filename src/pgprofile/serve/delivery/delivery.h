/*
 * delivery.h
 *		Gets each batch into the store, now or through the spool.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_DELIVERY_H
#define PGPROFILE_SERVE_DELIVERY_DELIVERY_H

#include "pgprofile/serve/delivery/batch.h"
#include "pgprofile/serve/delivery/spool.h"

/* Opens the spool and the store, or exits, and starts the background work. */
extern void delivery_start(void);

/* After workers_stop(). */
extern void delivery_stop(void);

/*
 * If this succeeds, the batch is committed or in the spool.  It "arrived" at
 * that steady_time().
 */
extern bool deliver(const Batch *batch, double arrived, Refusal *refusal);

/*
 * Writes the batch to the spool, which must exist, and waits for nothing else.
 */
extern bool deliver_later(const Batch *batch, Refusal *refusal);

/* Whether all are now committed.  If not, deliver() each. */
extern bool deliver_together(const Batch **batches, int count, double arrived);

/* Whether it is unreachable, or takes no profiles for another reason. */
extern bool database_is_down(void);

/* Waits until the store has been opened.  Returns false if we stop first. */
extern bool await_store(void);

/* A coordinator is only read, so await_store() returns false for it. */
extern bool store_is_coordinator(void);

/* Without a spool, it reports no files and is_full. */
extern SpoolUsage delivery_spool_usage(void);

#endif
