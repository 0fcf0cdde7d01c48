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

/* (state, sums, p, names, metrics).  The first row's lists apply to all. */
SQL_FUNCTION(profile_store_add_step)
{
	FunctionTable *table = arg_state(fcinfo, 0);
	const Value *value =
		PG_ARGISNULL(1) ? arg_value(fcinfo, 2, NEED_STACKS) : NULL;
	MemoryContext caller = MemoryContextSwitchTo(state_context(fcinfo));

	if (table == NULL)
	{
		table = table_create();
		table->default_wins = merged_default_wins;
		table->only_functions = arg_name_set(fcinfo, 3);
		table->only_metrics = arg_name_set(fcinfo, 4);
	}
	if (value)
		table_add_value(table, value);
	else if (!PG_ARGISNULL(1))
		table_add_datum(table, PG_GETARG_DATUM(1));
	MemoryContextSwitchTo(caller);
	PG_RETURN_POINTER(table);
}

SQL_FUNCTION(profile_store_add_final)
{
	return table_datum(arg_state(fcinfo, 0));
}
