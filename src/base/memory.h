/*
 * memory.h
 *		Copying strings and resizing arrays.
 */
#ifndef PROFILE_MEMORY_H
#define PROFILE_MEMORY_H

#include "base/base.h"

/* A copy in the current memory context.  The copy of NO_STR is NO_STR. */
extern Str copy_str(Str s);

/* Enlarges an array, or allocates one if it is NULL.  New items are zeroed. */
extern void *grow_array(void *items, size_t item_size, size_t count,
						size_t new_count);

#endif
