/*
 * top_rows.c
 *		profile_top() and the other sums by function.
 */
#include "pg/functions/graph_rows.h"

#include "analysis/graph/top.h"

/* (p, metric, group_by) */
static CallTree *
arg_groups(FunctionCallInfo fcinfo)
{
	GroupBy group_by = arg_group_by(fcinfo, 2);

	return arg_calltree(fcinfo, arg_text(fcinfo, 1), group_by);
}

static RowSet
tally_set(const Tallies *tallies, PutRow put)
{
	return (RowSet){tallies->tree->profile, tallies->list.count, put, tallies};
}

static const Tally *
tally_at(const Tallies *tallies, uint32 n)
{
	return &tallies->list.items[tallies->order[n]];
}

static const Frame *
shown(const Tallies *tallies, uint32 group)
{
	return &tallies->tree->groups.items[group].shown;
}

static void
put_function(Rows *rows, uint32 n, const void *arg)
{
	const Tallies *tallies = arg;
	const Tally *tally = tally_at(tallies, n);
	const CallTree *t = tallies->tree;
	int64 all = t->profile->metrics.items[t->metric].total;

	row_frame(rows, shown(tallies, tally->group));
	row_int8(rows, tally->self.side[SIDE_A]);
	row_int8(rows, tally->total.side[SIDE_A]);
	row_float8(rows, share_of(tally->self.side[SIDE_A], all), true);
	row_float8(rows, share_of(tally->total.side[SIDE_A], all), true);
}

SQL_SET_FUNCTION(profile_top)
{
	CallTree *t = arg_groups(fcinfo);

	return t ? tally_set(top_functions(t), put_function) : NO_ROWS;
}

static void
put_change(Rows *rows, uint32 n, const void *arg)
{
	const Tallies *tallies = arg;
	const Tally *tally = tally_at(tallies, n);

	row_frame(rows, shown(tallies, tally->group));
	row_change(rows, tallies->diff, tally->total, tally->self);
}

SQL_SET_FUNCTION(profile_top_diff)
{
	Diff *diff = arg_diff(fcinfo, arg_text(fcinfo, 2), arg_group_by(fcinfo, 3),
						  arg_text(fcinfo, 4));

	return diff ? tally_set(top_changes(diff), put_change) : NO_ROWS;
}

static void
put_call(Rows *rows, uint32 n, const void *arg)
{
	const Tallies *tallies = arg;
	const Tally *tally = tally_at(tallies, n);

	row_string(rows, shown(tallies, tally->caller)->name);
	row_string(rows, shown(tallies, tally->caller)->file);
	row_string(rows, shown(tallies, tally->group)->name);
	row_string(rows, shown(tallies, tally->group)->file);
	row_int8(rows, tally->total.side[SIDE_A]);
}

SQL_SET_FUNCTION(profile_calls)
{
	CallTree *t = arg_groups(fcinfo);

	return t ? tally_set(top_calls(t), put_call) : NO_ROWS;
}
