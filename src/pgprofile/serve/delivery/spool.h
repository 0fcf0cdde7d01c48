/*
 * spool.h
 *		A directory that holds batches until the database takes them.
 *
 * Any thread may write.  One thread lists, reads and removes.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_SPOOL_H
#define PGPROFILE_SERVE_DELIVERY_SPOOL_H

#include "pgprofile/serve/delivery/batch.h"

/* Creates and locks config.spool, or exits. */
extern void spool_open(void);

/* Returns once the batch would survive a loss of power.  Refuses with 503. */
extern bool spool_write(const Batch *batch, Refusal *refusal);

typedef struct SpoolUsage
{
	int64 files;
	int64 bytes;
	bool is_full; /* it or its disk has no room for the next file */
} SpoolUsage;

extern SpoolUsage spool_usage(void);

/*
 * Calls the function with each file's name, oldest first, while it returns
 * true.  Returns whether it got through them all.
 */
extern bool spool_visit(bool (*visit)(const char *name));

/* A damaged file is refused with 422, and any other failure with 503. */
extern bool spool_read(const char *name, Batch *batch, Refusal *refusal);
extern void spool_remove(const char *name);

/* Notes that an attempt has failed.  The third sets the file aside. */
extern void spool_note_failure(const char *name, const char *reason);

/* Moves a file to rejected/, from where it is not replayed. */
extern void spool_set_aside(const char *name, const char *reason);

#endif
