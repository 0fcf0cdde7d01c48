/*
 * symbols.c
 *		profile_symbols_agg().
 *
 * Between processes the state travels as the value that it would give.
 */
#include "pg/aggregates/aggregate.h"

static SymbolsBuilder *
builder_for(FunctionCallInfo fcinfo)
{
	SymbolsBuilder *builder = arg_state(fcinfo, 0);

	if (builder == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(state_context(fcinfo));

		builder = symbols_begin();
		MemoryContextSwitchTo(caller);
	}
	return builder;
}

SQL_FUNCTION(profile_symbols_step)
{
	Stored *stored = arg_stored(fcinfo, 1, NEED_ALL);
	SymbolsBuilder *builder;

	if (stored == NULL)
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	builder = builder_for(fcinfo);
	symbols_add_profile(builder, stored);
	PG_RETURN_POINTER(builder);
}

/* This is also the serialization function. */
SQL_FUNCTION(profile_symbols_final)
{
	StringInfo out = varlena_begin();

	symbols_encode(out, arg_state(fcinfo, 0));
	return varlena_end(out);
}

SQL_FUNCTION(profile_symbols_deserialize)
{
	PG_RETURN_POINTER(arg_message(fcinfo));
}

SQL_FUNCTION(profile_symbols_combine)
{
	const StringInfoData *other = arg_state(fcinfo, 1);
	SymbolsBuilder *builder;

	if (other == NULL)
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	builder = builder_for(fcinfo);
	symbols_add_symbols(builder, str_of_buffer(other));
	PG_RETURN_POINTER(builder);
}
