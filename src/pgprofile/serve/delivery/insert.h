/*
 * insert.h
 *		Puts a batch into the store.
 *
 * The functions connect if need be, and refuse as session_run() does.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_INSERT_H
#define PGPROFILE_SERVE_DELIVERY_INSERT_H

#include "pgprofile/serve/delivery/batch.h"
#include "pgprofile/serve/delivery/session.h"

#define MAX_BATCHES_TOGETHER 8

/* The settings of a session whose inserts may take so long. */
extern char *insert_settings(int seconds);

/* Commits all of a batch or nothing; nothing, too, if that was done before. */
extern bool insert_batch(Database *db, const Batch *batch, int seconds,
						 Refusal *refusal);

/* Commits several in one transaction, unless any is bad or a repeat. */
extern bool insert_together(Database *db, const Batch **batches, int count,
							int seconds);

/* Whether an insert of no profiles succeeds. */
extern bool insert_probe(Database *db, int seconds, Refusal *refusal);

/* Whether an insert of a small profile succeeds.  It is rolled back. */
extern bool insert_rehearse(Database *db, int seconds, Refusal *refusal);

#endif
