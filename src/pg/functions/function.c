/*
 * function.c
 *		One function in each row: profile_function(), and p @> 'name'.
 */
#include "pg/datum/datum.h"

#include "access/htup_details.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analysis/graph/calltree.h"
#include "analysis/graph/function.h"
#include "analysis/merge/metrics.h"
#include "base/scratch.h"
#include "pg/datum/lazy.h"
#include "pg/datum/rows.h"
#include "pg/datum/site.h"

static FunctionSearch *
search_for(Pool *pool, Str name, Str file)
{
	Str key = note_key((Str[]){name, file}, 2);
	FunctionSearch *search = pool_find_note(pool, NOTE_OF_OWNER, key);

	if (search == NULL)
	{
		MemoryContext caller = pool_enter(pool);

		search = function_search(name, file);
		pool_add_note(pool, NOTE_OF_OWNER, key, search);
		pool_leave(pool, caller);
	}
	return search;
}

/* rows_begin() looks the type up each time, which costs more than the sums. */
static Datum
sums_row(FunctionCallInfo fcinfo, FunctionSums sums, int64 all)
{
	Datum values[] = {Int64GetDatum(sums.self), Int64GetDatum(sums.total),
					  Float8GetDatum(share_of(sums.self, all)),
					  Float8GetDatum(share_of(sums.total, all))};
	bool nulls[lengthof(values)] = {0};
	Site *site = site_of(fcinfo, false);

	if (site->extra == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
		TupleDesc type = lookup_rowtype_tupdesc_copy(
			get_func_rettype(fcinfo->flinfo->fn_oid), -1);

		check_result_columns(type, lengthof(values));
		site->extra = type;
		MemoryContextSwitchTo(caller);
	}
	return PointerGetDatum(heap_form_tuple(site->extra, values, nulls)->t_data);
}

static FunctionSums
sum_in_value(FunctionSearch *search, Pool *pool, const Value *value,
			 uint32 metric)
{
	HeldSymbols *held = value_held_symbols(value, pool);
	StackList stacks;

	if (held)
		return sum_function_in_thin(search, pool, value->stored, held, metric);
	stacks = value_first_metrics(value, pool, metric + 1);
	return sum_function(search, pool, &stacks, metric);
}

SQL_FUNCTION(profile_function)
{
	const Value *value = arg_value(fcinfo, 0, NEED_STACKS);
	Str name = arg_text(fcinfo, 1);
	uint32 metric;
	Pool *pool;

	if (value == NULL || name.data == NULL)
		PG_RETURN_NULL();
	metric = choose_metric(&value->summary, arg_text(fcinfo, 2));
	pool = site_pool(fcinfo, false);
	return sums_row(fcinfo,
					sum_in_value(search_for(pool, name, arg_text(fcinfo, 3)),
								 pool, value, metric),
					value->summary.metrics[metric].total);
}

/* A stored value has no unused frames, so its tree need not be read. */
static bool
stored_has_name(FunctionCallInfo fcinfo)
{
	Profile *p = stored_decode_frames(arg_stored(fcinfo, 0, NEED_STACKS));
	StringId name = profile_find_string(p, arg_text(fcinfo, 1));

	for (uint32 i = 0; name != NO_STRING && i < p->frames.keys.count; i++)
	{
		if (frame_at(p, i)->name == name)
			return true;
	}
	return false;
}

SQL_FUNCTION(profile_has_name)
{
	const Value *value = lazy_value(PG_GETARG_DATUM(0));
	MemoryContext caller;
	bool found;

	if (value && value->form == VALUE_THIN)
	{
		Pool *pool = site_pool(fcinfo, false);
		StackList stacks = value_first_metrics(value, pool, 0);

		PG_RETURN_BOOL(has_function(
			search_for(pool, arg_text(fcinfo, 1), NO_STR), pool, &stacks));
	}

	/*
	 * The planner calls this on each value in a column's statistics, and frees
	 * nothing in between.
	 */
	caller = begin_scratch("profile search");
	found = stored_has_name(fcinfo);
	end_scratch(caller);
	PG_RETURN_BOOL(found);
}
