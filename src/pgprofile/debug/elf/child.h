/*
 * child.h
 *		Runs a function in a child process, and collects its output.
 *
 * The files of this folder that read symbols and DWARF run only in such a
 * child.  So they free nothing, and they fail by calling give_up().
 */
#ifndef PGPROFILE_DEBUG_ELF_CHILD_H
#define PGPROFILE_DEBUG_ELF_CHILD_H

#include "pgprofile/common/cli.h"

/*
 * Appends what the function has appended, and returns NULL.  If it gives up or
 * crashes, appends nothing, and returns the cause in new memory.
 */
extern char *run_in_child(void (*make)(const void *argument, StringInfo out),
						  const void *argument, StringInfo result);

extern void give_up(const char *format, ...)
	__attribute__((noreturn, cold, format(printf, 1, 2)));

/* A growing array.  Start it zeroed.  PUSH() yields a new item to assign. */
#define ARRAY_OF(type)                                                         \
	struct                                                                     \
	{                                                                          \
		type *items;                                                           \
		uint32 count;                                                          \
		uint32 capacity;                                                       \
	}

#define PUSH(a)                                                                \
	(*((void) (unlikely((a).count == (a).capacity) &&                          \
			   ((a).items = grow_array((a).items, &(a).capacity,               \
									   sizeof(*(a).items)))),                  \
	   &(a).items[(a).count++]))

#define LAST(a) ((a).items[(a).count - 1])

extern void *grow_array(void *items, uint32 *capacity, size_t item_size);

#endif
