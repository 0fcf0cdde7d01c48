/*
 * symbolize.c
 *		profile_store_symbolize(), which names one profile from rows of files.
 *
 * An array of debug files would hold all their bytes.  This aggregate keeps the
 * datums as they come, which for large files are pointers into TOAST.
 *
 * A store runs it in a query of its own for each new row.  So what it has read
 * of the files is kept in the session's pool.
 */
#include "pg/aggregates/aggregate.h"

#include "utils/datum.h"

#include "pg/datum/debug_files.h"
#include "pg/datum/site.h"

typedef struct SymbolizeState
{
	Datum profile; /* of the first row */
	VECTOR(Datum) files;
} SymbolizeState;

/* (state, p, file) */
SQL_FUNCTION(profile_store_symbolize_step)
{
	SymbolizeState *state = arg_state(fcinfo, 0);
	MemoryContext caller = MemoryContextSwitchTo(state_context(fcinfo));

	if (state == NULL && !PG_ARGISNULL(1))
	{
		state = new_array(SymbolizeState, 1);
		state->profile = datumCopy(PG_GETARG_DATUM(1), false, -1);
	}
	if (state != NULL && !PG_ARGISNULL(2))
		VECTOR_PUSH(state->files) = datumCopy(PG_GETARG_DATUM(2), false, -1);
	MemoryContextSwitchTo(caller);
	return state_datum(fcinfo, state);
}

SQL_FUNCTION(profile_store_symbolize_final)
{
	const SymbolizeState *state = arg_state(fcinfo, 0);

	if (state->files.count == 0)
		return datumCopy(state->profile, false, -1);
	return profile_datum(value_profile(
		symbolize_value(session_pool(), datum_value(state->profile, NEED_ALL),
						state->files.items, state->files.count)));
}
