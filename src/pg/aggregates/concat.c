/*
 * concat.c
 *		profile_concat().
 *
 * The state is a list of the inputs in stored form, which is smaller than their
 * decoded samples.  But each input has its own copy of the symbols, and a
 * parallel worker's state must fit in one message of 1 GB.  So the parts of a
 * large state are concatenated early.  The result does not depend on that, on
 * the order of rows, or on whether the plan is parallel.
 */
#include "pg/aggregates/aggregate.h"

#include "utils/memutils.h"

#include "storage/join.h"

/*
 * A state's parts are concatenated when its size has doubled and has grown by
 * at least this much.
 */
#define LEAST_GROWTH (128 * MEGABYTE)

/* Doubling stops here. */
#define LARGE_STATE (800 * MEGABYTE)

typedef struct ConcatState
{
	VECTOR(Stored) parts;
	uint64 samples;
	int64 bytes;
	int64 joined_bytes; /* its size when it was last joined */
} ConcatState;

static void
keep_part(ConcatState *state, Str bytes)
{
	Stored *part = stored_open(copy_str(bytes), bytes.len);

	VECTOR_PUSH(state->parts) = *part;
	state->bytes += (int64) bytes.len;
	pfree(part);
}

/*
 * Replaces the parts that have a start time, or else those that have none, by
 * their concatenation.  The two kinds are kept apart because a part without a
 * start is placed at the start of the whole, which is not known yet.
 */
static void
join_early(ConcatState *state, bool dated)
{
	MemoryContext home = CurrentMemoryContext;
	MemoryContext scratch = AllocSetContextCreate(home, "profile concatenation",
												  ALLOCSET_DEFAULT_SIZES);
	VECTOR(Stored) chosen = {0};
	StringInfoData joined;
	uint32 others = 0;

	MemoryContextSwitchTo(scratch);
	for (uint32 i = 0; i < state->parts.count; i++)
	{
		const Stored *part = &state->parts.items[i];

		if ((part->summary.extent.start != NO_TIME) == dated)
			VECTOR_PUSH(chosen) = *part;
		else
			state->parts.items[others++] = *part;
	}
	state->parts.count = others;
	initStringInfo(&joined);
	if (chosen.count == 1)
		append_str(&joined, chosen.items[0].bytes);
	else if (chosen.count > 1)
		stored_encode(&joined, stored_join(chosen.items, chosen.count));
	for (uint32 i = 0; i < chosen.count; i++)
	{
		state->bytes -= (int64) chosen.items[i].bytes.len;
		str_free(chosen.items[i].bytes);
		pfree(chosen.items[i].summary.metrics);
	}

	MemoryContextSwitchTo(home);
	if (chosen.count > 0)
		keep_part(state, str_of_buffer(&joined));
	MemoryContextDelete(scratch);
}

static bool
is_worth_joining(const ConcatState *state)
{
	return state->bytes - state->joined_bytes >= LEAST_GROWTH &&
		   state->bytes >= Min(2 * state->joined_bytes, LARGE_STATE);
}

/* Adds a copy of a value to a state, which is made if it is NULL. */
static ConcatState *
add_part(ConcatState *state, Str bytes, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	const Stored *part;

	CHECK_FOR_INTERRUPTS();
	if (state == NULL)
		state = palloc0(sizeof(ConcatState));
	keep_part(state, bytes);
	part = &VECTOR_LAST(state->parts);
	if (part->summary.detail == DETAIL_STACKS)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot concatenate a merged profile"),
				errdetail("A merge holds no samples, nor do folded stacks or "
						  "the result of profile_agg()."),
				errhint("Use profile_merge()."));
	state->samples += part->samples;
	check_limit(state->samples, MAX_ITEMS, "number of samples");
	if (is_worth_joining(state))
	{
		join_early(state, true);
		join_early(state, false);
		state->joined_bytes = state->bytes;
	}
	MemoryContextSwitchTo(caller);
	return state;
}

SQL_FUNCTION(profile_concat_step)
{
	ConcatState *state = arg_state(fcinfo, 0);

	if (!PG_ARGISNULL(1))
		state = add_part(state, varlena_bytes(PG_GETARG_BYTEA_PP(1)),
						 state_context(fcinfo));
	return state_datum(fcinfo, state);
}

SQL_FUNCTION(profile_concat_combine)
{
	ConcatState *state = arg_state(fcinfo, 0);
	const ConcatState *other = arg_state(fcinfo, 1);

	for (uint32 i = 0; other && i < other->parts.count; i++)
		state =
			add_part(state, other->parts.items[i].bytes, state_context(fcinfo));
	return state_datum(fcinfo, state);
}

SQL_FUNCTION(profile_concat_serialize)
{
	const ConcatState *state = arg_state(fcinfo, 0);
	StringInfo message = varlena_begin();

	for (uint32 i = 0; i < state->parts.count; i++)
		send_str(message, state->parts.items[i].bytes);
	return varlena_end(message);
}

SQL_FUNCTION(profile_concat_deserialize)
{
	StringInfo message = arg_message(fcinfo);
	ConcatState *state = palloc0(sizeof(ConcatState));

	/* This state only passes to profile_concat_combine(), which checks it. */
	while (message->cursor < message->len)
		keep_part(state, receive_str(message));
	PG_RETURN_POINTER(state);
}

SQL_FUNCTION(profile_concat_final)
{
	const ConcatState *state = arg_state(fcinfo, 0);
	StringInfo only;

	if (state->parts.count > 1)
		return profile_datum(
			stored_join(state->parts.items, state->parts.count));
	only = varlena_begin();
	append_str(only, state->parts.items[0].bytes);
	return varlena_end(only);
}
