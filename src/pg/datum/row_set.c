/*
 * row_set.c
 *		Returns many rows: on demand where PostgreSQL allows it.
 */
#include "pg/datum/row_set.h"

#include "funcapi.h"

/* The limit on the text in a set that PostgreSQL materializes. */
#define MAX_SET_BYTES (8192 * MEGABYTE)

/*
 * Once a set has this much text, its remaining rows are measured against that
 * limit before any more are written.
 */
#define UNMEASURED_BYTES (32 * MEGABYTE)

typedef struct OnDemand
{
	RowSet set;
	Rows *rows;
} OnDemand;

static void
check_size_of_rest(Rows *rows, const RowSet *set, uint32 first)
{
	rows_measure(rows, true);
	for (uint32 n = first; n < set->count; n++)
	{
		set->put(rows, n, set->arg);
		row_end(rows);
		if (rows_text_bytes(rows) > MAX_SET_BYTES)
			ereport(
				ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg(
					"size in bytes of a set of rows exceeds the limit of %lld",
					(long long) MAX_SET_BYTES),
				errhint("Call the function in a select list, where its rows "
						"are made one at a time, and not in FROM."));
	}
	rows_measure(rows, false);
}

Datum
row_set_whole(FunctionCallInfo fcinfo, RowSet set)
{
	Rows *rows = rows_begin(fcinfo, set.p);
	/* An array needs no check here, since rows.c has a lower limit for it. */
	bool is_checked = !fcinfo->flinfo->fn_retset;

	for (uint32 n = 0; n < set.count; n++)
	{
		if (!is_checked && rows_text_bytes(rows) > UNMEASURED_BYTES)
		{
			check_size_of_rest(rows, &set, n);
			is_checked = true;
		}
		set.put(rows, n, set.arg);
		row_end(rows);
	}
	return rows_end(rows);
}

Datum
row_set_call(FunctionCallInfo fcinfo,
			 RowSet (*prepare)(FunctionCallInfo fcinfo))
{
	const ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	FuncCallContext *call;
	OnDemand *state;
	Datum row;

	if (result == NULL || (result->allowedModes & SFRM_Materialize_Preferred))
		return row_set_whole(fcinfo, prepare(fcinfo));

	if (SRF_IS_FIRSTCALL())
	{
		MemoryContext caller;

		call = SRF_FIRSTCALL_INIT();
		caller = MemoryContextSwitchTo(call->multi_call_memory_ctx);
		state = call->user_fctx = palloc(sizeof(OnDemand));
		state->set = prepare(fcinfo);
		state->rows = rows_begin_singly(fcinfo, state->set.p);
		MemoryContextSwitchTo(caller);
	}
	call = SRF_PERCALL_SETUP();
	state = call->user_fctx;
	if (call->call_cntr == state->set.count)
		SRF_RETURN_DONE(call);
	state->set.put(state->rows, (uint32) call->call_cntr, state->set.arg);
	row = row_take(state->rows);
	SRF_RETURN_NEXT(call, row);
}
