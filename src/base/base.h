/*
 * base.h
 *		The extension's basic header: PostgreSQL's headers, byte strings,
 *		arrays, and errors for bad input.
 *
 * Everything is allocated with palloc and fails with ereport, so an error needs
 * no cleanup.
 */
#ifndef PROFILE_BASE_H
#define PROFILE_BASE_H

/*
 * The library hides its symbols by default, and PostgreSQL 15 does not mark the
 * entry points for export.
 */
#define PGDLLEXPORT __attribute__((visibility("default")))

#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "base/limits.h"
#include "wire/str.h"

/*
 * Prepares a user's text for a message in any database encoding.  It is
 * truncated, and bytes outside printable ASCII are written as \xNN.
 */
extern char *str_for_message(Str s);

/* A copy in the current memory context.  The copy of NO_STR is NO_STR. */
extern Str copy_str(Str s);

/* Frees a string whose bytes the caller owns. */
static inline void
str_free(Str s)
{
	pfree(unconstify(char *, s.data));
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* In a comparator: returns this order, unless it is a tie. */
#define DECIDE_BY(order)                                                       \
	do                                                                         \
	{                                                                          \
		int order_ = (order);                                                  \
		if (order_ != 0)                                                       \
			return order_;                                                     \
	} while (0)

/* Bytewise order; a prefix sorts first. */
static inline int
str_compare(Str a, Str b)
{
	size_t shared = Min(a.len, b.len);
	int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;

	return order != 0 ? order : COMPARE(a.len, b.len);
}

/* The length of the longest prefix that is UTF-8 and has no zero byte. */
extern size_t str_valid_length(Str s);

/* A zeroed array in the current memory context.  It may exceed 1 GB. */
#define new_array(type, count)                                                 \
	((type *) new_zeroed(sizeof(type) * (size_t) (count)))

extern void *new_zeroed(size_t size);

/* Likewise, not zeroed, for an array that is about to be filled. */
#define raw_array(type, count)                                                 \
	((type *) new_raw(sizeof(type) * (size_t) (count)))

extern void *new_raw(size_t size);

/* Enlarges an array, or allocates one if it is NULL.  New items are zeroed. */
extern void *grow_array(void *items, size_t item_size, size_t count,
						size_t new_count);

/* Like memset() to zero, but checks for interrupts in a large block. */
extern void set_to_zero(void *memory, size_t size);

/*
 * An array that grows by doubling.  Start it zeroed, and VECTOR_PUSH() yields
 * a new last item to assign.  That may move the items, so the assigned value
 * must not refer to them.  It stays in the memory context of its first push.
 */
#define VECTOR(type)                                                           \
	struct                                                                     \
	{                                                                          \
		type *items;                                                           \
		uint32 count;                                                          \
		uint32 capacity;                                                       \
	}

#define VECTOR_PUSH(v)                                                         \
	(*((void) (unlikely((v).count == (v).capacity) &&                          \
			   ((v).items = vector_grow((v).items, &(v).capacity,              \
										sizeof(*(v).items)))),                 \
	   &(v).items[(v).count++]))

#define VECTOR_LAST(v) ((v).items[(v).count - 1])

#define VECTOR_FREE(v)                                                         \
	((v).items ? pfree((v).items) : (void) 0, memset(&(v), 0, sizeof(v)))

extern void *vector_grow(void *items, uint32 *capacity, size_t item_size);

/* Sorts ids with a comparator.  It is not stable, and can be cancelled. */
typedef int (*IdComparator)(uint32 a, uint32 b, const void *arg);

extern void sort_ids(uint32 *ids, size_t count, IdComparator compare,
					 const void *arg);

/* A new array of the ids 0 to count - 1, sorted with the comparator. */
extern uint32 *sorted_ids(uint32 count, IdComparator compare, const void *arg);

/*
 * Raises "invalid <format> input at <place>: <cause>" with the given SQLSTATE.
 * The place is a JSON path, "line 3" or "byte 120".
 */
extern void input_error(int sqlstate, const char *format, const char *place,
						const char *cause, ...) __attribute__((noreturn, cold))
pg_attribute_printf(4, 5);

/* Raises the error for a bad option, given the list of the valid values. */
extern void unknown_option(const char *option, Str value, const char *valid)
	__attribute__((noreturn, cold));

#endif
