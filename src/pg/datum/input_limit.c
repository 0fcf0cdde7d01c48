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
#define CHECKS_PER_LOOK 1024

static int megabytes = FULL_MEGABYTES;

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
}

static void
name_setting(void *arg)
{
	if (geterrcode() == ERRCODE_PROGRAM_LIMIT_EXCEEDED)
		errcontext("limits lowered by " SETTING " = %dMB", megabytes);
}

static void
check_memory(void)
{
	static uint32 checks;
	int64 limit = input_limit * MEMORY_PER_INPUT_BYTE + MEMORY_FOR_ANY_INPUT;

	if (++checks % CHECKS_PER_LOOK == 0 &&
		MemoryContextMemAllocated(watched, true) > memory_before + limit)
		limit_exceeded("memory in bytes for reading the input", limit);
}

Datum
under_input_limit(ReadInput read, FunctionCallInfo fcinfo, Str data)
{
	ErrorContextCallback context = {error_context_stack, name_setting};
	Datum result;

	if (megabytes == FULL_MEGABYTES)
		return read(fcinfo, data);
	watched = CurrentMemoryContext;
	memory_before = MemoryContextMemAllocated(watched, true);
	watch_memory = check_memory;
	PG_TRY();
	{
		error_context_stack = &context;
		input_limit = megabytes * MEGABYTE;
		result = read(fcinfo, data);
	}
	PG_FINALLY();
	{
		input_limit = NOT_LOWERED;
	}
	PG_END_TRY();
	return result;
}

void
refuse_under_input_limit(const char *what)
{
	if (megabytes < FULL_MEGABYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s is not read while " SETTING " is lowered", what),
				errhint("Cast the text to profile instead."));
}
