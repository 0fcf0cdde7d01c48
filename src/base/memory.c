/*
 * memory.c
 *		Copying strings and resizing arrays.
 */
#include "base/memory.h"

Str
copy_str(Str s)
{
	return s.data ? (Str){memcpy(palloc(s.len), s.data, s.len), s.len} : NO_STR;
}

void *
grow_array(void *items, size_t item_size, size_t count, size_t new_count)
{
	CHECK_FOR_INTERRUPTS();
	if (items == NULL)
		return new_zeroed(new_count * item_size);
	items = repalloc_huge(items, new_count * item_size);
	set_to_zero((char *) items + count * item_size,
				(new_count - count) * item_size);
	return items;
}
