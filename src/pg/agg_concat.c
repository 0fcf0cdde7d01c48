/*
 * agg_concat.c
 *		profile_concat().
 *
 * The state is the inputs as they are stored, which is smaller than their
 * samples would be.  The final function joins them in an order of their
 * content, so that neither row order nor a parallel plan can show in the
 * result.
 */
#include "pg/aggregate.h"

#include "utils/memutils.h"

#include "model/concat.h"

typedef struct ConcatState
{
	VECTOR(Stored) parts;
	uint64 samples;
} ConcatState;

/* Adds a copy of a value to a state, which is made if it is NULL. */
static ConcatState *
add_part(ConcatState *state, Str bytes, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Stored *part = stored_open(copy_str(bytes), bytes.len);

	CHECK_FOR_INTERRUPTS();
	if (part->summary.detail == DETAIL_STACKS)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot concatenate a merged profile"),
				errdetail("A merge holds no samples, nor do folded stacks or "
						  "the result of profile_agg()."),
				errhint("Use profile_merge()."));
	if (state == NULL)
		state = palloc0(sizeof(ConcatState));
	state->samples += part->samples;
	check_limit(state->samples, MAX_ITEMS, "number of samples");
	VECTOR_PUSH(state->parts) = *part;
	pfree(part);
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

	while (message->cursor < message->len)
		add_part(state, receive_str(message), CurrentMemoryContext);
	PG_RETURN_POINTER(state);
}

static int
compare_parts(uint32 a, uint32 b, const void *arg)
{
	const Stored *parts = arg;

	return stored_compare(&parts[a], &parts[b]);
}

SQL_FUNCTION(profile_concat_final)
{
	const ConcatState *state = arg_state(fcinfo, 0);
	const Stored *parts = state->parts.items;
	uint32 *order = sorted_ids(state->parts.count, compare_parts, parts);
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "profile part", ALLOCSET_DEFAULT_SIZES);
	Concat *concat = concat_begin();
	uint32 copy = 0;

	for (uint32 i = 0; i < state->parts.count; i++)
	{
		const Stored *stored = &parts[order[i]];
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		Profile *part = stored_decode(stored);
		Str scope = NO_STR;

		/* The threads of parts that have no id stay apart, even of copies. */
		copy = i > 0 && parts[order[i - 1]].digest == stored->digest ? copy + 1
																	 : 0;
		if (state->parts.count > 1)
			scope = str_of(psprintf("%016llx-%u",
									(unsigned long long) stored->digest, copy));
		MemoryContextSwitchTo(caller);
		concat_add(concat, part, scope);
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);
	return profile_datum(concat_finish(concat));
}
