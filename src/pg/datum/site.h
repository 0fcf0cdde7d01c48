/*
 * site.h
 *		The cache that a function keeps between rows, at one call site.
 *
 * A call site is one occurrence of a function in a query.  Its cache is a pool
 * (storage/pool.h), in which the function interns its rows and keeps notes of
 * what it has computed.  The pool is released when the query ends.  When it
 * outgrows profile.cache_size, it is replaced by an empty one.  Only the cache
 * of session_pool() outlives a query.
 */
#ifndef PROFILE_PG_DATUM_SITE_H
#define PROFILE_PG_DATUM_SITE_H

#include "storage/pool.h"

#include "fmgr.h"

typedef struct Site
{
	Pool *pool;
	Size needed_bytes;	/* the pool's size after the first row that used it */
	bool began_crowded; /* it was near the limits when the site took it */
	bool has_merged;
	void *extra; /* the function's own, in its fn_mcxt */
	MemoryContextCallback at_end;
} Site;

/* Defines the setting. */
extern void site_init(void);

/* The site of this call, which is in its fn_extra. */
extern Site *site_of(FunctionCallInfo fcinfo, bool details);

/*
 * Call this for each merge that uses the pool.  Only the first holds rows on
 * trial (storage/parts.h), since many merges share the cost of interning.
 */
extern void site_begin_merge(Site *site);

/*
 * The pool to use for this row, which may be a new one.  Node and frame numbers
 * are valid only in their own pool, so anything that is cached by those numbers
 * must be kept in a note of the pool.
 */
extern Pool *site_pool(FunctionCallInfo fcinfo, bool details);

/*
 * Likewise, for a function that a trigger runs in a new query for each row.
 * This pool keeps details.  It lasts until it is full, since a server inserts
 * each row in a new transaction.  So a note's key must determine its content.
 */
extern Pool *session_pool(void);

/*
 * Whether the pool should be replaced.  This is for aggregates, which must
 * first move their states to the new one.
 */
extern bool site_is_full(Site *site);

/* The bytes of parts (storage/parts.h) that the pool may hold. */
extern Size site_room_for_parts(const Site *site);

/* Whether it holds more, which is one way of being full. */
extern bool site_holds_too_much(const Site *site);

/*
 * Makes the site use a pool from pool_create(), and takes over its reference.
 * Given the current pool, it restarts the allowance for growth.
 */
extern void site_use_pool(Site *site, Pool *pool);

/* A key for a note, made of these texts.  NO_STR differs from the empty one. */
extern Str note_key(const Str *texts, int count);

#endif
