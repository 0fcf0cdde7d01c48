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

/* All distinct strings of a profile, and one decompressed section. */
#define MAX_UNPACKED_BYTES (1000 * MEGABYTE)

#define MAX_STACK_DEPTH 16384

/* Large symbols are read in pieces of so many nodes; see storage/sections.h. */
#define PIECE_NODES 32768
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
 * A small file can stand for a huge profile, through compression and through
 * references to what it has said before.  So while a file is read, there are
 * further limits, which follow its size.  They are the same for all files up to
 * a megabyte, and then grow with the square of the size: real files are about
 * equally dense at any size, so the larger ones get a wider margin.  Files of
 * LARGE_FILE_BYTES or more have no such limits.
 */
#define LARGE_FILE_BYTES (4 * MEGABYTE)

/* The size of the file being read, or NOT_LOWERED if it is large or absent. */
extern int64 small_file_bytes;

#define FILE_SIZE_SETTING "profile.assumed_file_size"

/*
 * Checks a value against a limit that follows the file's size, given as that
 * for a megabyte.  The cause, which may be NULL, becomes the error's detail.
 */
extern void check_small_file(uint64 value, int64 limit, const char *what,
							 const char *cause);

/*
 * Set while either kind of limit is lowered.  It raises an error if reading has
 * taken too much memory, or would with this many bytes more.
 */
extern void (*watch_memory)(uint64 more);

/* Call this before a step of reading that may allocate much at once. */
static inline void
expect_memory(uint64 bytes)
{
	if (unlikely(watch_memory != NULL))
		watch_memory(bytes);
}

/*
 * Nearly all that grows passes check_limit(), which therefore looks at the
 * memory now and then, and whenever the value that it checks is large.
 */
#define CHECKS_PER_LOOK 128
#define ALWAYS_LOOK_ABOVE (16 * MEGABYTE)

extern uint32 limit_checks;

static inline void
check_limit(uint64 value, int64 limit, const char *what)
{
	if (limit > MAX_NAME_BYTES && unlikely(watch_memory != NULL))
	{
		if (input_limit != NOT_LOWERED)
			limit = limit * input_limit / MAX_INPUT_BYTES;
		if (++limit_checks % CHECKS_PER_LOOK == 0 || value > ALWAYS_LOOK_ABOVE)
			watch_memory(0);
	}
	if (unlikely(value > (uint64) limit))
		limit_exceeded(what, limit);
}

#endif
