/*
 * limits.h
 *		How large anything may get.
 *
 * Below these limits, time and memory are linear in the input.  Past one, the
 * statement fails quickly with an error that names it.
 */
#ifndef PROFILE_LIMITS_H
#define PROFILE_LIMITS_H

#define MEGABYTE ((int64) 1024 * 1024)

/* A document, after gunzip; also any one result in a file format. */
#define MAX_INPUT_BYTES (512 * MEGABYTE)

/* A stored value.  In base64 it must still fit one 1 GB line of a dump. */
#define MAX_STORED_BYTES (700 * MEGABYTE)

/* All distinct strings of a profile, and one unpacked section. */
#define MAX_UNPACKED_BYTES (1000 * MEGABYTE)

#define MAX_STACK_DEPTH 16384
#define MAX_JSON_DEPTH 2048

/* One name, path or id. */
#define MAX_NAME_BYTES 65536

/*
 * Call-tree nodes, frames or samples in one value.  Work that a small input
 * can multiply, such as spelling out deep stacks that share a prefix, counts
 * against this too.
 */
#define MAX_ITEMS 50000000

#define MAX_METRICS 256

/* In one file. */
#define MAX_PROFILES (MAX_ITEMS / 100)

/* Nodes or samples, times metrics. */
#define MAX_WEIGHTS 200000000

/* Raises program_limit_exceeded: "<what> exceeds the limit of <limit>". */
extern void limit_exceeded(const char *what, int64 limit)
	__attribute__((noreturn, cold));

/*
 * Replaces MAX_INPUT_BYTES while a file is read under profile.max_input_size;
 * see pg/datum/input_limit.h.  Every limit above MAX_NAME_BYTES, which is a
 * limit on a total, shrinks in proportion.  The limits on a single item, such
 * as a stack's depth or a name's length, do not change.
 */
extern int64 input_limit;

#define NOT_LOWERED 0

/*
 * Set along with input_limit, to raise an error if reading has taken too much
 * memory.  check_limit() calls it, since everything that grows is checked
 * there.
 */
extern void (*watch_memory)(void);

static inline void
check_limit(uint64 value, int64 limit, const char *what)
{
	if (limit > MAX_NAME_BYTES && unlikely(input_limit != NOT_LOWERED))
	{
		limit = limit * input_limit / MAX_INPUT_BYTES;
		watch_memory();
	}
	if (unlikely(value > (uint64) limit))
		limit_exceeded(what, limit);
}

#endif
