/*
 * search.h
 *		Binary search in an array of things that begin at addresses.
 */
#ifndef PROFILE_WIRE_SEARCH_H
#define PROFILE_WIRE_SEARCH_H

#include "c.h"

/*
 * How many items start at or before the address.  The argument has the members
 * "items" and "count".  Each item begins with its start, by which they ascend.
 */
#define COUNT_STARTED(array, address)                                          \
	count_started((array).items, (array).count, sizeof(*(array).items), address)

static inline uint32
count_started(const void *items, uint32 count, size_t size, uint64 address)
{
	uint32 low = 0;

	for (uint32 high = count; low < high;)
	{
		uint32 middle = low + (high - low) / 2;

		if (*(const uint64 *) ((const char *) items + middle * size) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

#endif
