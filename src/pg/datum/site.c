/*
 * site.c
 *		The cache that a function keeps between rows, at one call site.
 */
#include "pg/datum/site.h"

#include <limits.h>

#include "utils/guc.h"
#include "utils/memutils.h"

/*
 * A pool may exceed profile.cache_size by this many times its size after the
 * first row.  So one or two values that are larger than the setting are still
 * read only once.
 */
#define SPARE_ROOM 3

/* Parts may take this many times profile.cache_size, plus the pool's size. */
#define HELD_PER_CACHE 4

static int cache_kilobytes = 64 * 1024;

void
site_init(void)
{
	DefineCustomIntVariable(
		"profile.cache_size",
		"Sets the memory in which a function keeps the symbols of earlier "
		"rows.",
		"Each call of a function in a query has its own, until the query ends.",
		&cache_kilobytes, cache_kilobytes, 0, MAX_KILOBYTES, PGC_USERSET,
		GUC_UNIT_KB, NULL, NULL, NULL);
}

static void
end_site(void *arg)
{
	pool_release(((Site *) arg)->pool);
}

static Size
bytes_in_use(const Pool *pool)
{
	return pool->symbols->frames.keys.count == 0
			   ? 0
			   : MemoryContextMemAllocated(pool->context, false);
}

/*
 * Whether the pool is so large that adding a valid row might exceed a limit
 * that is meant for a single value.
 */
static bool
is_crowded(const Pool *pool)
{
	const Profile *p = pool->symbols;

	return p->stacks.nodes.count > MAX_ITEMS / 4 ||
		   p->frames.keys.count > MAX_ITEMS / 4 ||
		   p->strings.key_bytes > MAX_UNPACKED_BYTES / 4;
}

/*
 * The pool is reference-counted, because lazy values point into it and may live
 * longer or shorter than the site.  So its memory context is put under
 * TopMemoryContext, and only pool_release() deletes it.
 */
void
site_use_pool(Site *site, Pool *pool)
{
	MemoryContextSetParent(pool->context, TopMemoryContext);
	if (site->pool && site->pool != pool)
		pool_release(site->pool);
	site->pool = pool;

	/* By default, about as many nodes as stay in the processor's cache. */
	pool->few_nodes = cache_kilobytes;
	site->needed_bytes = 0;
	site->began_crowded = is_crowded(pool);
}

/* It ends when this context is reset. */
static Site *
site_create(MemoryContext context, bool details)
{
	Site *site = MemoryContextAllocZero(context, sizeof(Site));

	site_use_pool(site, pool_create(details));
	site->at_end = (MemoryContextCallback){end_site, site};
	MemoryContextRegisterResetCallback(context, &site->at_end);
	return site;
}

Site *
site_of(FunctionCallInfo fcinfo, bool details)
{
	FmgrInfo *function = fcinfo->flinfo;

	if (unlikely(function->fn_extra == NULL))
		function->fn_extra = site_create(function->fn_mcxt, details);
	return function->fn_extra;
}

void
site_begin_merge(Site *site)
{
	site->pool->trial_nodes = site->has_merged ? 0 : site->pool->few_nodes;
	site->has_merged = true;
}

Size
site_room_for_parts(const Site *site)
{
	return (Size) cache_kilobytes * 1024 * HELD_PER_CACHE +
		   MemoryContextMemAllocated(site->pool->context, false);
}

bool
site_holds_too_much(const Site *site)
{
	const Pool *pool = site->pool;

	return pool->held &&
		   MemoryContextMemAllocated(pool->held, false) >
			   site_room_for_parts(site) + SPARE_ROOM * pool->largest_held;
}

bool
site_is_full(Site *site)
{
	if (site_holds_too_much(site))
		return true;
	if (site->needed_bytes == 0)
		site->needed_bytes = bytes_in_use(site->pool);
	if (is_crowded(site->pool) && !site->began_crowded)
		return true;
	return MemoryContextMemAllocated(site->pool->context, false) >
		   (Size) cache_kilobytes * 1024 + SPARE_ROOM * site->needed_bytes;
}

static inline Pool *
pool_for_row(Site *site, bool details)
{
	if (unlikely(site->pool->changing || site_is_full(site)))
		site_use_pool(site, pool_create(details));
	return site->pool;
}

Pool *
site_pool(FunctionCallInfo fcinfo, bool details)
{
	return pool_for_row(site_of(fcinfo, details), details);
}

Pool *
session_pool(void)
{
	static Site *site;

	if (site == NULL)
		site = site_create(TopMemoryContext, true);
	return pool_for_row(site, true);
}

Str
note_key(const Str *texts, int count)
{
	StringInfoData key;

	initStringInfo(&key);
	for (int i = 0; i < count; i++)
	{
		uint32 size = texts[i].data ? texts[i].len + 1 : 0;

		append_str(&key, (Str){(char *) &size, sizeof(size)});
		append_str(&key, texts[i]);
	}
	return str_of_buffer(&key);
}
