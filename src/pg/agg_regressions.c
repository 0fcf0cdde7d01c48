/*
 * agg_regressions.c
 *		profile_regressions().
 */
#include "pg/aggregate.h"
#include "pg/rows.h"

#include "libpq/pqformat.h"

#include "analysis/merge.h"
#include "analysis/metrics.h"
#include "analysis/regressions.h"

typedef struct RegressionState
{
	Str metric;

	/* Some rows may lack the metric.  Where all do, this lists what one has. */
	bool metric_found;
	Str other_metrics;
	Observations *observations;
} RegressionState;

/* The state, made at the first row.  The context must be the state's. */
static RegressionState *
state_for(FunctionCallInfo fcinfo, Str metric, bool found, Str other_metrics)
{
	RegressionState *state = arg_state(fcinfo, 0);

	if (state == NULL)
	{
		state = palloc0(sizeof(RegressionState));
		state->metric = copy_str(metric);
		state->other_metrics = copy_str(other_metrics);
		state->observations = observations_create();
	}
	if (!str_equal(state->metric, metric))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot compare metric \"%s\" of some rows with \"%s\" "
					   "of others",
					   str_for_message(state->metric), str_for_message(metric)),
				errhint("Name one metric for all rows."));
	state->metric_found |= found;
	return state;
}

/* (state, p, is_after [, metric]) */
SQL_FUNCTION(profile_regressions_step)
{
	Stored *stored = arg_stored(fcinfo, 1, NEED_STACKS);
	Str name = arg_text(fcinfo, 3);
	RegressionState *state;
	MemoryContext caller;
	Str others = NO_STR;
	uint32 metric;

	if (stored == NULL || PG_ARGISNULL(2))
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	if (name.data == NULL)
		name = stored->summary.metrics[stored->summary.default_metric].name;
	metric = summary_find_metric(&stored->summary, name);
	if (metric == NOT_FOUND)
		others = str_of(list_metrics(&stored->summary, NULL));

	caller = MemoryContextSwitchTo(state_context(fcinfo));
	state = state_for(fcinfo, name, metric != NOT_FOUND, others);
	MemoryContextSwitchTo(caller);
	if (metric != NOT_FOUND)
		observations_add(state->observations, merge_one_metric(stored, metric),
						 PG_GETARG_BOOL(2), state_context(fcinfo));
	PG_RETURN_POINTER(state);
}

SQL_FUNCTION(profile_regressions_combine)
{
	const RegressionState *other = arg_state(fcinfo, 1);
	RegressionState *state;
	MemoryContext caller;

	if (other == NULL)
		return state_datum(fcinfo, arg_state(fcinfo, 0));
	caller = MemoryContextSwitchTo(state_context(fcinfo));
	state = state_for(fcinfo, other->metric, other->metric_found,
					  other->other_metrics);
	observations_combine(state->observations, other->observations);
	MemoryContextSwitchTo(caller);
	PG_RETURN_POINTER(state);
}

SQL_FUNCTION(profile_regressions_serialize)
{
	const RegressionState *state = arg_state(fcinfo, 0);
	const Observations *o = state->observations;
	StringInfo message = varlena_begin();

	send_str(message, state->metric);
	pq_sendbyte(message, state->metric_found);
	send_str(message, state->other_metrics);
	pq_sendint64(message, o->profiles[SIDE_A]);
	pq_sendint64(message, o->profiles[SIDE_B]);
	for (uint32 i = 0; i < o->functions.count; i++)
	{
		const FunctionShares *function = &o->functions.items[i];
		const Frame *shown = &function->group.shown;

		CHECK_FOR_INTERRUPTS();
		send_str(message, string_at(o->strings, shown->name));
		send_str(message, string_at(o->strings, shown->file));
		send_str(message, string_at(o->strings, shown->module));
		pq_sendint32(message, shown->line);
		pq_sendint32(message, shown->column);
		for (int side = SIDE_A; side <= SIDE_B; side++)
		{
			pq_sendint64(message, function->sides[side].count);
			pq_sendfloat8(message, function->sides[side].mean);
			pq_sendfloat8(message, function->sides[side].squares);
		}
	}
	return varlena_end(message);
}

SQL_FUNCTION(profile_regressions_deserialize)
{
	StringInfo message = arg_message(fcinfo);
	RegressionState *state = palloc0(sizeof(RegressionState));
	Observations *o = state->observations = observations_create();

	state->metric = receive_str(message);
	state->metric_found = pq_getmsgbyte(message);
	state->other_metrics = receive_str(message);
	o->profiles[SIDE_A] = pq_getmsgint64(message);
	o->profiles[SIDE_B] = pq_getmsgint64(message);
	while (message->cursor < message->len)
	{
		Frame shown = {0};
		FunctionShares *function;

		CHECK_FOR_INTERRUPTS();
		shown.name = profile_name(o->strings, receive_str(message));
		shown.file = profile_name(o->strings, receive_str(message));
		shown.module = profile_name(o->strings, receive_str(message));
		shown.line = (int32) pq_getmsgint(message, 4);
		shown.column = (int32) pq_getmsgint(message, 4);
		function = observations_find(o, o->strings, shown);
		for (int side = SIDE_A; side <= SIDE_B; side++)
		{
			function->sides[side].count = pq_getmsgint64(message);
			function->sides[side].mean = pq_getmsgfloat8(message);
			function->sides[side].squares = pq_getmsgfloat8(message);
		}
	}
	PG_RETURN_POINTER(state);
}

static void
put_change(Rows *rows, const Observations *o, const Change *change)
{
	bool seen_a = o->profiles[SIDE_A] > 0;
	bool seen_b = o->profiles[SIDE_B] > 0;
	bool tested = observations_suffice(o);
	double delta = change->shares[SIDE_B] - change->shares[SIDE_A];

	row_string(rows, change->group->shown.name);
	row_string(rows, change->group->shown.file);
	row_string(rows, change->group->shown.module);
	row_float8(rows, change->shares[SIDE_A], seen_a);
	row_float8(rows, change->shares[SIDE_B], seen_b);
	row_float8(rows, delta, seen_a && seen_b);
	row_float8(rows, delta - change->test.margin, tested);
	row_float8(rows, delta + change->test.margin, tested);
	row_float8(rows, change->test.p_value, tested);
	row_float8(rows, change->q_value, tested);
	row_word(rows, change->verdict);
	row_end(rows);
}

SQL_FUNCTION(profile_regressions_final)
{
	const RegressionState *state = arg_state(fcinfo, 0);
	const Observations *o = state->observations;
	Change *changes;
	Rows *rows;

	if (!state->metric_found)
		unknown_option(
			"metric", state->metric,
			pnstrdup(state->other_metrics.data, state->other_metrics.len));
	changes = find_changes(o);
	rows = rows_begin(fcinfo, o->strings);
	for (uint32 i = 0; i < o->functions.count; i++)
		put_change(rows, o, &changes[i]);
	return rows_end(rows);
}
