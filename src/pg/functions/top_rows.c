/*
 * top_rows.c
 *		profile_top() and the other sums by function.
 */
#include "pg/functions/graph_rows.h"

#include "analysis/graph/function_lines.h"
#include "analysis/identity/origin.h"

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

/* Shows in_app as profile_mark_app() would, without rewriting any stack. */
static void
mark_groups(CallTree *t)
{
	bool *is_marked = new_array(bool, t->groups.count);

	for (uint32 i = 0; i < t->frames_seen; i++)
	{
		uint32 group = t->group_of[i];
		Frame *frame;
		InApp guess;

		CHECK_FOR_INTERRUPTS();
		if (group == NOT_FOUND)
			continue;
		frame = &t->groups.items[group].shown;
		guess = guess_in_app(t->profile, frame_at(t->profile, i));
		frame->in_app =
			is_marked[group] && frame->in_app != guess ? IN_APP_UNKNOWN : guess;
		is_marked[group] = true;
	}
}

/* (p, metric) */
SQL_SET_FUNCTION(profile_store_marked_top)
{
	CallTree *t = arg_calltree(fcinfo, arg_text(fcinfo, 1), GROUP_BY_STABLE);
	const Tallies *tallies;

	if (t == NULL)
		return NO_ROWS;
	tallies = top_functions(t);
	mark_groups(t);
	return tally_set(tallies, put_function);
}

/* (a, b, metric) */
SQL_SET_FUNCTION(profile_store_marked_diff)
{
	Diff *diff =
		arg_diff(fcinfo, arg_text(fcinfo, 2), GROUP_BY_STABLE, STR("none"));
	const Tallies *tallies;

	if (diff == NULL)
		return NO_ROWS;
	tallies = top_changes(diff);
	mark_groups(diff->tree);
	return tally_set(tallies, put_change);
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

static void
put_line(Rows *rows, uint32 n, const void *arg)
{
	const FunctionLines *found = arg;
	bool is_caller = n >= found->lines.count;
	const Tally *tally = is_caller ? &found->calls.items[n - found->lines.count]
								   : &found->lines.items[n];
	uint32 group = is_caller ? tally->caller : tally->group;

	row_frame(rows, &found->tree->groups.items[group].shown);
	row_bool(rows, is_caller);
	row_int8(rows, tally->self.side[SIDE_A]);
	row_int8(rows, tally->total.side[SIDE_A]);
}

/* (p, name, file, metric, min_share) */
SQL_SET_FUNCTION(profile_store_lines)
{
	const FunctionLines *found;
	CallTree *t;

	if (PG_ARGISNULL(1))
		return NO_ROWS;
	t = arg_calltree(fcinfo, arg_text(fcinfo, 3), GROUP_BY_LINE);
	if (t == NULL)
		return NO_ROWS;
	found = function_lines(t, arg_text(fcinfo, 1), arg_text(fcinfo, 2),
						   PG_ARGISNULL(4) ? 0 : PG_GETARG_FLOAT8(4));
	return (RowSet){t->profile, found->lines.count + found->calls.count,
					put_line, found};
}
