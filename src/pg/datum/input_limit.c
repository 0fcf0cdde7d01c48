/*
 * input_limit.c
 *		Lowers the limits for the length of one call.
 */
#include "pg/datum/input_limit.h"

#include "utils/guc.h"
#include "utils/memutils.h"

#define SETTING "profile.max_input_size"
#define FULL_MEGABYTES ((int) (MAX_INPUT_BYTES / MEGABYTE))

/*
 * The memory that reading may allocate for each byte of the limit.  Growing an
 * array can overshoot that by half.
 */
#define MEMORY_PER_INPUT_BYTE 14
#define MEMORY_FOR_ANY_INPUT (32 * MEGABYTE)

/* The same for a file of a megabyte, with the file once it is decompressed. */
#define MEMORY_FOR_SMALL_FILE (600 * MEGABYTE)

static int megabytes = FULL_MEGABYTES;
static int assumed_file_bytes;

/* The memory context of the current call, and its size at the start. */
static MemoryContext watched;
static Size memory_before;

/* The prefix is not reserved: applications use names like profile.user_id. */
void
define_input_limit(void)
{
	DefineCustomIntVariable(
		SETTING, "Sets the largest input that is read as a profile.",
		"The limits on what the input holds are lowered in proportion.",
		&megabytes, FULL_MEGABYTES, 1, FULL_MEGABYTES, PGC_USERSET, GUC_UNIT_MB,
		NULL, NULL, NULL);
	DefineCustomIntVariable(
		FILE_SIZE_SETTING,
		"Sets the size that a file is taken to have, for the limits on small "
		"files.",
		"Zero selects the size of the function's argument.",
		&assumed_file_bytes, 0, 0, PG_INT32_MAX, PGC_USERSET, GUC_UNIT_BYTE,
		NULL, NULL, NULL);
}

static void
name_setting(void *arg)
{
	if (input_limit != NOT_LOWERED &&
		geterrcode() == ERRCODE_PROGRAM_LIMIT_EXCEEDED)
		errcontext("limits lowered by " SETTING " = %dMB",
				   (int) (input_limit / MEGABYTE));
}

static void
check_memory(uint64 more)
{
	const char *what = "memory in bytes for reading the input";
	int64 limit = input_limit * MEMORY_PER_INPUT_BYTE + MEMORY_FOR_ANY_INPUT;
	uint64 total = MemoryContextMemAllocated(watched, true) + more;
	uint64 used = total - Min(total, memory_before);

	if (input_limit != NOT_LOWERED && used > (uint64) limit)
		limit_exceeded(what, limit);
	check_small_file(used, MEMORY_FOR_SMALL_FILE, what, NULL);
}

/*
 * A restore reads files again for generated columns, indexes and materialized
 * views, and must accept all that was accepted before.  pg_dump's output turns
 * check_function_bodies off, which is how PostgreSQL's own checks know of one.
 */
static int64
size_if_small(Str file)
{
	int64 bytes = assumed_file_bytes ? assumed_file_bytes : (int64) file.len;

	return bytes < LARGE_FILE_BYTES && check_function_bodies ? bytes
															 : NOT_LOWERED;
}

Datum
under_input_limit_or(uint64 least, ReadInput read, void *arg, Str data)
{
	int64 limit = Max(megabytes, (int64) (least + MEGABYTE - 1) / MEGABYTE);
	ErrorContextCallback context = {error_context_stack, name_setting};
	Datum result;

	watched = CurrentMemoryContext;
	memory_before = MemoryContextMemAllocated(watched, true);
	PG_TRY();
	{
		error_context_stack = &context;
		if (limit < FULL_MEGABYTES)
			input_limit = limit * MEGABYTE;
		small_file_bytes = size_if_small(data);
		if (input_limit != NOT_LOWERED || small_file_bytes != NOT_LOWERED)
			watch_memory = check_memory;
		result = read(arg, data);
	}
	PG_FINALLY();
	{
		input_limit = NOT_LOWERED;
		small_file_bytes = NOT_LOWERED;
		watch_memory = NULL;
	}
	PG_END_TRY();
	return result;
}

Datum
under_input_limit(ReadInput read, void *arg, Str data)
{
	return under_input_limit_or(0, read, arg, data);
}

void
refuse_under_input_limit(const char *what)
{
	if (megabytes < FULL_MEGABYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s is not read while " SETTING " is lowered", what),
				errhint("Cast the text to profile instead."));
}
