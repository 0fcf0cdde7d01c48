/*
 * memo.h
 *		A sparse array of cached results, indexed by number.
 *
 * It caches something for a row's few hundred nodes in a tree of millions.  A
 * page is allocated when it is first written, so only the used parts take
 * memory, and a lookup is still two loads without hashing.
 *
 * Start it zeroed.  It grows in the current memory context.
 */
#ifndef PROFILE_MEMO_H
#define PROFILE_MEMO_H

#include "base/base.h"

#define MEMO_PAGE_ENTRIES 256

/* The value of an entry that has not been set. */
#define NOT_KNOWN 0

typedef struct Memo
{
	uint32 **pages;
	uint32 page_count;
} Memo;

static inline uint32
memo_get(const Memo *memo, uint32 key)
{
	uint32 page = key / MEMO_PAGE_ENTRIES;

	if (unlikely(page >= memo->page_count || memo->pages[page] == NULL))
		return NOT_KNOWN;
	return memo->pages[page][key % MEMO_PAGE_ENTRIES];
}

extern void memo_add_page(Memo *memo, uint32 page);

extern void memo_free(Memo *memo);

/* Caches the answer, and returns it. */
static inline uint32
memo_set(Memo *memo, uint32 key, uint32 answer)
{
	uint32 page = key / MEMO_PAGE_ENTRIES;

	if (unlikely(page >= memo->page_count || memo->pages[page] == NULL))
		memo_add_page(memo, page);
	return memo->pages[page][key % MEMO_PAGE_ENTRIES] = answer;
}

#endif
