/*
 * insert.h
 *		Puts a batch into the store.
 *
 * The functions connect if need be, and refuse as session_run() does.
 *
 * The SQLSTATEs of bad input can also be the database's fault.  For example,
 * 54000 is a profile past a limit, but also the refusal to assign a transaction
 * id before wraparound.  So a batch is refused as bad input only if its key
 * can be inserted, and if it fails both before and after a good profile has
 * succeeded.  If the good profile fails too, the status is 502.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_INSERT_H
#define PGPROFILE_SERVE_DELIVERY_INSERT_H

#include "pgprofile/serve/delivery/batch.h"
#include "pgprofile/serve/delivery/session.h"

#define MAX_BATCHES_TOGETHER 8

/* The settings of a session whose inserts may take so long. */
extern char *insert_settings(int seconds);

static inline bool
is_bad_input(const Refusal *refusal)
{
	return refusal->status < MHD_HTTP_INTERNAL_SERVER_ERROR;
}

/*
 * Commits all of a batch or nothing; nothing, too, if that was done before.  A
 * bad Sentry profile that came with anything else is kept in other_items.
 */
extern bool insert_batch(Database *db, const Batch *batch, int seconds,
						 Refusal *refusal);

/* Commits several in one transaction, unless any is bad or a repeat. */
extern bool insert_together(Database *db, const Batch **batches, int count,
							int seconds);

/* Whether an insert of no profiles succeeds. */
extern bool insert_probe(Database *db, int seconds, Refusal *refusal);

/*
 * Whether the store takes profiles.  It inserts a small one and rolls back.  A
 * CHECK constraint that refuses just that one is the user's, and no fault.
 */
extern bool insert_rehearse(Database *db, int seconds, Refusal *refusal);

#endif
