/*
 * spool.h
 *		A directory that holds files until their receiver takes them.
 *
 * One spool holds batches for the database.  Each service that is forwarded has
 * another, for Sentry's envelopes.
 *
 * A file leaves only when its receiver has it.  One that cannot be delivered
 * moves to rejected/, where it still takes its share of the spool's size.
 *
 * Any thread may write.  One thread checks the spool and lists the files, and
 * sees to it that no two threads read or remove the same one.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_SPOOL_H
#define PGPROFILE_SERVE_DELIVERY_SPOOL_H

#include "pgprofile/serve/http/http.h"

/*
 * The limit on a file once it is decompressed.  It is above any --max-size,
 * since the server that wrote the file may have had another.
 */
#define MAX_SPOOLED_BYTES (INT64CONST(300) * 1024 * 1024)

typedef struct Spool Spool;

/* Creates and locks the directory, or exits.  Its files end in ".SUFFIX". */
extern Spool *spool_open(const char *path, const char *suffix, int64 max_bytes);

/* Returns once the file would survive a loss of power.  Refuses with 503. */
extern bool spool_write(Spool *spool, Str content, Refusal *refusal);

typedef struct SpoolUsage
{
	int64 files;
	int64 bytes;
	int64 rejected; /* files, which are not among the above */
	bool is_full;	/* it is gone, or has no room for the next file */
} SpoolUsage;

extern SpoolUsage spool_usage(Spool *spool);

/*
 * Call this regularly.  It notices files that were taken out of rejected/, and
 * reports a directory that has vanished and creates it again.
 */
extern void spool_check(Spool *spool);

typedef bool SpoolVisitor(const char *name, void *argument);

/*
 * Calls the function with each file's name, oldest first, while it returns
 * true.
 */
extern void spool_visit(Spool *spool, SpoolVisitor *visit, void *argument);

/* Appends a file's content to the buffer.  Refuses with 503. */
extern bool spool_read(Spool *spool, const char *name, StringInfo content,
					   Refusal *refusal);
extern void spool_remove(Spool *spool, const char *name);

/* Notes that an attempt has failed.  The third sets the file aside. */
extern void spool_note_failure(Spool *spool, const char *name,
							   const char *reason);

/* Moves a file to rejected/, from where it is not replayed. */
extern void spool_set_aside(Spool *spool, const char *name, const char *reason);

#endif
