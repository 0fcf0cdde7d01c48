/*
 * function_sums.c
 *		Makes and adds the function sums that a store keeps.
 */
#include "pg/aggregates/aggregate.h"

#include "utils/datum.h"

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

	/* Sums whose entries are added once the default metrics are known. */
	VECTOR(Datum) waiting;
	FunctionTable *waiting_metrics; /* their sum, without any entries */
} AddState;

/* The transition functions' arguments.  The first row's lists apply to all. */
enum
{
	ARG_SUMS = 1,
	ARG_PROFILE,
	ARG_NAMES,
	ARG_METRICS,
	ARG_ONLY_DEFAULT
};

static FunctionTable *
table_of_only(const Dict *functions, const Dict *metrics)
{
	FunctionTable *table = table_create();

	table->default_wins = merged_default_wins;
	table->only_functions = functions;
	table->only_metrics = metrics;
	return table;
}

/* Waiting is free for a value in TOAST, since only its pointer is kept. */
static void
add_sums(AddState *state, Datum sums, bool only_default)
{
	if (!only_default || state->table->only_functions != NULL ||
		!VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(sums)))
	{
		table_add_datum(state->table, sums);
		return;
	}
	if (state->waiting_metrics == NULL)
		state->waiting_metrics =
			table_of_only(name_set(NULL, 0), state->table->only_metrics);
	table_add_datum(state->waiting_metrics, sums);
	VECTOR_PUSH(state->waiting) = datumCopy(sums, false, -1);
}

static Datum
add_row(FunctionCallInfo fcinfo, bool only_default)
{
	AddState *state = arg_state(fcinfo, 0);
	MemoryContext caller;

	if (state == NULL && PG_ARGISNULL(ARG_SUMS) && PG_ARGISNULL(ARG_PROFILE))
		PG_RETURN_NULL();
	caller = MemoryContextSwitchTo(state_context(fcinfo));
	if (state == NULL)
	{
		FunctionTable *table = table_of_only(arg_name_set(fcinfo, ARG_NAMES),
											 arg_name_set(fcinfo, ARG_METRICS));

		state = new_array(AddState, 1);
		*state = (AddState){table, adder_create(table)};
	}
	if (!PG_ARGISNULL(ARG_SUMS))
		add_sums(state, PG_GETARG_DATUM(ARG_SUMS), only_default);
	MemoryContextSwitchTo(caller);
	if (PG_ARGISNULL(ARG_SUMS) && !PG_ARGISNULL(ARG_PROFILE))
		adder_add(state->adder, arg_value(fcinfo, ARG_PROFILE, NEED_STACKS));
	PG_RETURN_POINTER(state);
}

SQL_FUNCTION(profile_store_tally_step)
{
	return add_row(fcinfo, false);
}

SQL_FUNCTION(profile_store_tally_final)
{
	const AddState *state = arg_state(fcinfo, 0);

	adder_flush(state->adder);
	return table_datum(state->table);
}

SQL_FUNCTION(profile_store_tally_to_list_step)
{
	return add_row(fcinfo, arg_flag(fcinfo, ARG_ONLY_DEFAULT));
}

static void
note_defaults(Dict *names, const FunctionTable *table)
{
	for (uint32 m = 0; m < table->metrics.count; m++)
	{
		const TableMetric *metric = &table->metrics.items[m];
		Str name = string_at(table->strings, metric->name);

		if (metric->name == metric->default_metric)
			dict_add(names, name.data, name.len);
	}
}

/*
 * merged_default_wins() is a total order.  So a default of all the sums is one
 * of those that wait, or of those that have been added.
 */
static void
add_waiting(AddState *state)
{
	Dict *defaults = new_array(Dict, 1);

	note_defaults(defaults, state->table);
	note_defaults(defaults, state->waiting_metrics);
	state->table->only_metrics = defaults;
	for (uint32 i = 0; i < state->waiting.count; i++)
		table_add_datum(state->table, state->waiting.items[i]);
}

SQL_FUNCTION(profile_store_tally_to_list_final)
{
	AddState *state = arg_state(fcinfo, 0);
	MemoryContext of_state = state_context(fcinfo);

	adder_flush(state->adder);
	if (state->waiting.count > 0)
	{
		MemoryContext caller = MemoryContextSwitchTo(of_state);

		add_waiting(state);
		MemoryContextSwitchTo(caller);
	}
	return lazy_table_datum(state->table, of_state);
}
