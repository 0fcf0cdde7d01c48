/*
 * function_sums.c
 *		Makes and adds the function sums that a store keeps.
 */
#include "pg/aggregates/aggregate.h"

#include "analysis/graph/sum_functions.h"
#include "analysis/kinds/mixed.h"
#include "pg/datum/function_table.h"

SQL_FUNCTION(profile_store_functions)
{
	FunctionTable *table = table_create();

	table_add_value(table, arg_value(fcinfo, 0, NEED_STACKS));
	return table_datum(table);
}

typedef struct AddState
{
	FunctionTable *table;
	RowAdder *adder;
} AddState;

/* (state, sums, p, names, metrics).  The first row's lists apply to all. */
SQL_FUNCTION(profile_store_tally_step)
{
	AddState *state = arg_state(fcinfo, 0);
	MemoryContext caller;

	if (state == NULL && PG_ARGISNULL(1) && PG_ARGISNULL(2))
		PG_RETURN_NULL();
	caller = MemoryContextSwitchTo(state_context(fcinfo));
	if (state == NULL)
	{
		FunctionTable *table = table_create();

		table->default_wins = merged_default_wins;
		table->only_functions = arg_name_set(fcinfo, 3);
		table->only_metrics = arg_name_set(fcinfo, 4);
		state = new_array(AddState, 1);
		*state = (AddState){table, adder_create(table)};
	}
	if (!PG_ARGISNULL(1))
		table_add_datum(state->table, PG_GETARG_DATUM(1));
	MemoryContextSwitchTo(caller);
	if (PG_ARGISNULL(1) && !PG_ARGISNULL(2))
		adder_add(state->adder, arg_value(fcinfo, 2, NEED_STACKS));
	PG_RETURN_POINTER(state);
}

SQL_FUNCTION(profile_store_tally_final)
{
	const AddState *state = arg_state(fcinfo, 0);

	adder_flush(state->adder);
	return table_datum(state->table);
}
