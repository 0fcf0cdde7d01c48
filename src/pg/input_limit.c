/*
 * input_limit.c
 *		Lowers the limits for the length of one call.
 */
#include "pg/input_limit.h"

#include "utils/guc.h"

#define SETTING "profile.max_input_size"
#define FULL_MEGABYTES ((int) (MAX_INPUT_BYTES / MEGABYTE))

static int megabytes = FULL_MEGABYTES;

/* The prefix is not reserved: applications use such names as profile.user_id.
 */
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

Datum
under_input_limit(ReadInput read, FunctionCallInfo fcinfo, Str data)
{
	ErrorContextCallback context = {error_context_stack, name_setting};
	Datum result;

	if (megabytes == FULL_MEGABYTES)
		return read(fcinfo, data);
	PG_TRY();
	{
		error_context_stack = &context;
		input_limit = megabytes * MEGABYTE;
		result = read(fcinfo, data);
	}
	PG_FINALLY();
	{
		input_limit = MAX_INPUT_BYTES;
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

void
check_cost_to_readers(const Profile *p, ReadersCost *cost)
{
	const TreeNode *nodes = p->stacks.nodes.items;
	uint64 *path_bytes;
	bool *in_use;

	if (input_limit == MAX_INPUT_BYTES)
		return;
	in_use = profile_stacks_in_use(p);
	path_bytes = new_array(uint64, p->stacks.nodes.count);
	for (uint32 n = 1; n < p->stacks.nodes.count; n++)
	{
		Str name = string_at(p, frame_at(p, nodes[n].frame)->name);

		CHECK_FOR_INTERRUPTS();
		path_bytes[n] = path_bytes[nodes[n].parent] + name.len;
		cost->frames += in_use[n] ? nodes[n].depth : 0;
		cost->bytes += in_use[n] ? path_bytes[n] : 0;
	}
	check_limit(cost->frames, MAX_ITEMS, "number of frames in the stacks");
	check_limit(cost->bytes, MAX_INPUT_BYTES * 8,
				"size in bytes of the stacks' names");
	pfree(path_bytes);
	pfree(in_use);
}
