/*
 * top_rows.c
 *		profile_top() and the other sums by function.
 */
#include "pg/graph_rows.h"

#include "analysis/top.h"

typedef void (*TallyRow)(Rows *rows, const Tallies *tallies,
						 const Tally *tally);

static Datum
tally_rows(FunctionCallInfo fcinfo, const Tallies *tallies, TallyRow put_row)
{
	Rows *rows = rows_begin(fcinfo, tallies->tree->profile);

	for (uint32 i = 0; i < tallies->list.count; i++)
	{
		put_row(rows, tallies, &tallies->list.items[tallies->order[i]]);
		row_end(rows);
	}
	return rows_end(rows);
}

static const Frame *
shown(const Tallies *tallies, uint32 group)
{
	return &tallies->tree->groups.items[group].shown;
}

static void
put_function(Rows *rows, const Tallies *tallies, const Tally *tally)
{
	int64 all = tallies->tree->total[ROOT].side[SIDE_A];

	row_frame(rows, shown(tallies, tally->group));
	row_int8(rows, tally->self.side[SIDE_A]);
	row_int8(rows, tally->total.side[SIDE_A]);
	row_float8(rows, share_of(tally->self.side[SIDE_A], all), true);
	row_float8(rows, share_of(tally->total.side[SIDE_A], all), true);
}

SQL_FUNCTION(profile_top)
{
	CallTree *t =
		arg_calltree(fcinfo, arg_text(fcinfo, 1), arg_group_by(fcinfo, 2));

	return t ? tally_rows(fcinfo, top_functions(t), put_function)
			 : no_rows(fcinfo);
}

static void
put_change(Rows *rows, const Tallies *tallies, const Tally *tally)
{
	row_frame(rows, shown(tallies, tally->group));
	row_change(rows, tallies->diff, tally->total, tally->self);
}

SQL_FUNCTION(profile_top_diff)
{
	Diff *diff = arg_diff(fcinfo, arg_text(fcinfo, 2), arg_group_by(fcinfo, 3),
						  arg_text(fcinfo, 4));

	return diff ? tally_rows(fcinfo, top_changes(diff), put_change)
				: no_rows(fcinfo);
}

static void
put_call(Rows *rows, const Tallies *tallies, const Tally *tally)
{
	row_string(rows, shown(tallies, tally->caller)->name);
	row_string(rows, shown(tallies, tally->caller)->file);
	row_string(rows, shown(tallies, tally->group)->name);
	row_string(rows, shown(tallies, tally->group)->file);
	row_int8(rows, tally->total.side[SIDE_A]);
}

SQL_FUNCTION(profile_calls)
{
	CallTree *t =
		arg_calltree(fcinfo, arg_text(fcinfo, 1), arg_group_by(fcinfo, 2));

	return t ? tally_rows(fcinfo, top_calls(t), put_call) : no_rows(fcinfo);
}
