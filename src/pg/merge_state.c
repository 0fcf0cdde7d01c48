/*
 * merge_state.c
 *		The state of the aggregates that sum by stack, and its parallel support.
 */
#include "pg/merge_state.h"

#include "analysis/calltree.h"
#include "analysis/merge.h"

static const char *const option_names[] = {"grain", "metric", "scale_by"};

static void
require_constant(const char *option, Str before, Str now)
{
	if (!str_equal(before, now) || (before.data == NULL) != (now.data == NULL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be the same for all rows of a group", option));
}

MergeState *
state_for(FunctionCallInfo fcinfo, const Str *options)
{
	MergeState *state = arg_state(fcinfo, 0);
	bool first = state == NULL;

	if (first)
		state = palloc0(sizeof(MergeState));
	for (int i = 0; i < OPTION_COUNT; i++)
	{
		if (first)
			state->options[i] = copy_str(options[i]);
		else
			require_constant(option_names[i], state->options[i], options[i]);
	}
	return state;
}

Datum
add_sides(FunctionCallInfo fcinfo, const Str *options, Stored *const *sides)
{
	MemoryContext caller;
	MergeState *state;

	if (sides[SIDE_A] == NULL && sides[SIDE_B] == NULL)
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	caller = MemoryContextSwitchTo(state_context(fcinfo));
	state = state_for(fcinfo, options);
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		if (sides[side])
			state->sides[side] = merge_add(state->sides[side], sides[side]);
	}
	MemoryContextSwitchTo(caller);
	PG_RETURN_POINTER(state);
}

Stored *
stored_side(const MergeState *state, int side)
{
	return state->sides[side] ? stored_of(state->sides[side])
							  : state->received[side];
}

SQL_FUNCTION(profile_merge_combine)
{
	const MergeState *other = arg_state(fcinfo, 1);

	if (other == NULL)
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	return add_sides(
		fcinfo, other->options,
		(Stored *[]){stored_side(other, SIDE_A), stored_side(other, SIDE_B)});
}

SQL_FUNCTION(profile_merge_serialize)
{
	const MergeState *state = arg_state(fcinfo, 0);
	StringInfo message = varlena_begin();

	for (int i = 0; i < OPTION_COUNT; i++)
		send_str(message, state->options[i]);
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		Stored *stored = stored_side(state, side);

		send_str(message, stored ? stored->bytes : NO_STR);
	}
	return varlena_end(message);
}

SQL_FUNCTION(profile_merge_deserialize)
{
	StringInfo message = arg_message(fcinfo);
	MergeState *state = palloc0(sizeof(MergeState));

	for (int i = 0; i < OPTION_COUNT; i++)
		state->options[i] = receive_str(message);
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		Str bytes = receive_str(message);

		if (bytes.data)
			state->received[side] = stored_open(bytes, bytes.len);
	}
	PG_RETURN_POINTER(state);
}
