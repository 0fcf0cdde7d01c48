/*
 * memo.c
 *		A sparse array of cached results, indexed by number.
 */
#include "base/memo.h"

void
memo_add_page(Memo *memo, uint32 page)
{
	if (page >= memo->page_count)
	{
		uint32 count = 2 * (page + 1);

		memo->pages =
			grow_array(memo->pages, sizeof(uint32 *), memo->page_count, count);
		memo->page_count = count;
	}
	memo->pages[page] = new_array(uint32, MEMO_PAGE_ENTRIES);
}

void
memo_free(Memo *memo)
{
	for (uint32 page = 0; page < memo->page_count; page++)
	{
		if (memo->pages[page])
			pfree(memo->pages[page]);
	}
	if (memo->pages)
		pfree(memo->pages);
	*memo = (Memo){0};
}
