/*
 * input_limit.c
 *		Lowers the limits for the length of one call.
 */
#include "pg/input_limit.h"

#include "utils/guc.h"
#include "utils/memutils.h"

#define SETTING "profile.max_input_size"
#define FULL_MEGABYTES ((int) (MAX_INPUT_BYTES / MEGABYTE))

/* These apply only when they are lowered, as check_limit() does. */
#define MAX_JSON_BYTES (MAX_INPUT_BYTES / 8) /* as jsonb, 50 times that */
#define MAX_SAMPLE_FRAMES (MAX_ITEMS * INT64CONST(8))
#define MAX_SPELLED_BYTES (MAX_INPUT_BYTES * 6)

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

static size_t
length_of(const Profile *p, StringId id)
{
	return string_at(p, id).len;
}

/* A flame graph has a frame's strings in each row, and an export in each stack.
 */
static void
count_stacks(const Profile *p, ReadersCost *cost)
{
	const TreeNode *nodes = p->stacks.nodes.items;
	uint64 *path_bytes = new_array(uint64, p->stacks.nodes.count);
	bool *in_use = profile_stacks_in_use(p);

	for (uint32 n = 1; n < p->stacks.nodes.count; n++)
	{
		const Frame *frame = frame_at(p, nodes[n].frame);

		CHECK_FOR_INTERRUPTS();
		path_bytes[n] = path_bytes[nodes[n].parent] + length_of(p, frame->name);
		cost->node_bytes +=
			length_of(p, frame->name) + length_of(p, frame->file) +
			length_of(p, frame->module) + length_of(p, frame->abs_path) +
			length_of(p, frame->attributes);
		if (in_use[n])
			cost->stack_bytes += path_bytes[n];
		if (in_use[n] && p->detail == DETAIL_STACKS)
			cost->stack_frames += nodes[n].depth;
	}
	for (uint32 i = 0; i < p->links.count; i++)
		cost->stack_frames += nodes[p->links.items[i].stack].depth;
}

/* profile_tag_root() copies a stack for each thread or label that has it. */
static void
count_samples(const Profile *p, ReadersCost *cost)
{
	Dict seen = {0};

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		const Sample *sample = &p->samples.items[i];
		const Thread *thread = &p->threads.items[sample->thread];
		uint32 key[] = {sample->stack, sample->thread, sample->labels,
						sample->trace_id};
		uint32 depth = p->stacks.nodes.items[sample->stack].depth;
		uint32 known = seen.keys.count;

		CHECK_FOR_INTERRUPTS();
		if (dict_add(&seen, key, sizeof(key)) == known)
			cost->stack_frames += depth;
		cost->sample_frames += depth;
		cost->sample_bytes +=
			length_of(p, sample->labels) + length_of(p, sample->trace_id) +
			length_of(p, thread->id) + length_of(p, thread->name);
	}
}

void
check_cost_to_readers(const Profile *p, ReadersCost *cost)
{
	MemoryContext scratch;
	MemoryContext outer;

	if (input_limit == MAX_INPUT_BYTES)
		return;
	for (uint32 i = 0; i < p->strings.keys.count; i++)
		check_limit(p->strings.keys.items[i].len, MAX_JSON_BYTES,
					"size in bytes of labels and metadata");

	scratch = AllocSetContextCreate(CurrentMemoryContext, "cost to readers",
									ALLOCSET_DEFAULT_SIZES);
	outer = MemoryContextSwitchTo(scratch);
	count_stacks(p, cost);
	count_samples(p, cost);
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(scratch);

	check_limit(cost->stack_frames, MAX_ITEMS,
				"number of frames in the stacks");
	check_limit(cost->sample_frames, MAX_SAMPLE_FRAMES,
				"number of frames in the samples");
	check_limit(cost->node_bytes, MAX_SPELLED_BYTES,
				"size in bytes of the call tree's frames");
	check_limit(cost->stack_bytes, MAX_SPELLED_BYTES,
				"size in bytes of the stacks' names");
	check_limit(cost->sample_bytes, MAX_SPELLED_BYTES,
				"size in bytes of the samples' labels");
}
