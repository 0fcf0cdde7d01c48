/*
 * site.h
 *		What a function keeps from row to row, at one place in a query.
 *
 * That is a pool, in which it interns its rows and notes what it has worked
 * out.  The pool goes when the query does, so an idle backend holds none.  Past
 * profile.cache_size it is given up for an empty one.
 */
#ifndef PROFILE_PG_DATUM_SITE_H
#define PROFILE_PG_DATUM_SITE_H

#include "storage/pool.h"

#include "fmgr.h"

typedef struct Site
{
	Pool *pool;
	Size needed_bytes;	/* the pool's size after the first row that used it */
	bool began_crowded; /* with what a merge brought along */
	void *extra;		/* the function's own, in its fn_mcxt */
	MemoryContextCallback at_end;
} Site;

/* Defines the setting. */
extern void site_init(void);

/* The site of this call, which is in its fn_extra. */
extern Site *site_of(FunctionCallInfo fcinfo, bool details);

/*
 * The pool for this row.  Numbers and notes are only good in the pool that
 * they came from, so keep what is remembered by them in a note of the pool.
 */
extern Pool *site_pool(FunctionCallInfo fcinfo, bool details);

/* For a function that has more to do when its pool is full than drop it. */
extern bool site_is_full(Site *site);

/* Takes over a pool from pool_create(), or gives the present one more room. */
extern void site_use_pool(Site *site, Pool *pool);

/* A key for a note, made of these texts.  NO_STR differs from the empty one. */
extern Str note_key(const Str *texts, int count);

#endif
