/*
 * memory.h
 *		Copies of strings, and arrays that their owner lengthens.
 */
#ifndef PROFILE_MEMORY_H
#define PROFILE_MEMORY_H

#include "base/base.h"

/* A copy in the current memory context.  NO_STR stays so. */
extern Str copy_str(Str s);

/* Lengthens an array, or makes one of NULL.  The new items are zero. */
extern void *grow_array(void *items, size_t item_size, size_t count,
						size_t new_count);

#endif
