/*
 * transforms.c
 *		Profile in, lazy profile out.  profile_filter() has a file of its own.
 */
#include "pg/datum/pattern.h"

#include "utils/builtins.h"

#include "analysis/merge/merge.h"
#include "analysis/merge/metrics.h"
#include "pg/datum/lazy.h"
#include "pg/datum/site.h"
#include "storage/restack.h"

/*
 * A transform of stacks has at most this many text arguments after the profile.
 */
#define RULE_ARGUMENTS 3

/*
 * Applies the rule that the arguments describe.  The rule and its results are
 * cached for each combination of arguments.
 */
static Datum
apply_rule(FunctionCallInfo fcinfo, StackRule (*make_rule)(FunctionCallInfo))
{
	const Value *value = arg_unsettled(fcinfo, 0, NEED_ALL);
	Pool *pool = site_pool(fcinfo, true);
	Str arguments[RULE_ARGUMENTS];
	StackMap *map;
	Str key;

	for (int i = 0; i < RULE_ARGUMENTS; i++)
		arguments[i] = arg_bytes(fcinfo, i + 1);
	key = note_key(arguments, RULE_ARGUMENTS);
	map = pool_find_note(pool, NOTE_OF_OWNER, key);
	if (map == NULL)
	{
		MemoryContext caller = pool_enter(pool);

		map = stack_map_create(pool->symbols, pool->symbols, true,
							   make_rule(fcinfo));
		pool_add_note(pool, NOTE_OF_OWNER, key, map);
		pool_leave(pool, caller);
	}
	if (value == NULL)
		PG_RETURN_NULL();
	return lazy_datum(restack(value, pool, map));
}

static StackRule
make_rename_rule(FunctionCallInfo fcinfo)
{
	Str field = arg_text(fcinfo, 3);

	if (field.data == NULL || str_equal(field, STR("name")))
		return arg_rename_rule(fcinfo, 1, FIELD_NAME);
	if (str_equal(field, STR("file")))
		return arg_rename_rule(fcinfo, 1, FIELD_FILE);
	if (str_equal(field, STR("module")))
		return arg_rename_rule(fcinfo, 1, FIELD_MODULE);
	unknown_option("field", field, "\"name\", \"file\", \"module\"");
}

/* (p, pattern, replacement [, field]) */
SQL_FUNCTION(profile_rename)
{
	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		PG_RETURN_NULL();
	return apply_rule(fcinfo, make_rename_rule);
}

static StackRule
make_single_out_rule(FunctionCallInfo fcinfo)
{
	int32 line = pg_strtoint32(text_to_cstring(PG_GETARG_TEXT_PP(1)));

	return single_out_rule(line, arg_text(fcinfo, 2));
}

/* (p, line, name) */
SQL_FUNCTION(profile_store_single_out)
{
	return apply_rule(fcinfo, make_single_out_rule);
}

static StackRule
make_mark_app_rule(FunctionCallInfo fcinfo)
{
	return mark_app_rule(arg_name_test(fcinfo, 1));
}

SQL_FUNCTION(profile_mark_app)
{
	return apply_rule(fcinfo, make_mark_app_rule);
}

static StackRule
make_callers_rule(FunctionCallInfo fcinfo)
{
	return calls_rule(FOCUS_CALLERS, arg_text(fcinfo, 1), arg_text(fcinfo, 2));
}

SQL_FUNCTION(profile_callers)
{
	if (PG_ARGISNULL(1))
		PG_RETURN_NULL();
	return apply_rule(fcinfo, make_callers_rule);
}

static StackRule
make_callees_rule(FunctionCallInfo fcinfo)
{
	return calls_rule(FOCUS_CALLEES, arg_text(fcinfo, 1), arg_text(fcinfo, 2));
}

SQL_FUNCTION(profile_callees)
{
	if (PG_ARGISNULL(1))
		PG_RETURN_NULL();
	return apply_rule(fcinfo, make_callees_rule);
}

static StackRule
make_focus_rule(FunctionCallInfo fcinfo)
{
	StackRule rule = filter_rule(
		(FrameFilter){arg_name_test(fcinfo, 1), .hide_in_app = IN_APP_UNKNOWN});

	rule.focus = FOCUS_SHARES;
	return PG_ARGISNULL(1) ? (StackRule){0} : rule;
}

/* (p, focus) */
SQL_FUNCTION(profile_store_focus)
{
	return apply_rule(fcinfo, make_focus_rule);
}

SQL_FUNCTION(profile_subsample)
{
	const Value *value = arg_value(fcinfo, 0, NEED_ALL);
	Str metric = arg_text(fcinfo, 2);
	Profile *p;

	if (value == NULL || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	p = value_decode(value);
	subsample(p, PG_GETARG_FLOAT8(1),
			  metric.data ? choose_metric(&value->summary, metric) : NOT_FOUND,
			  arg_flag(fcinfo, 3));
	return lazy_datum(value_of_profile(p));
}

SQL_FUNCTION(profile_tag_root)
{
	Profile *p = arg_profile(fcinfo, 0);

	tag_root(p, arg_text(fcinfo, 1));
	return lazy_datum(value_of_profile(p));
}

SQL_FUNCTION(profile_add)
{
	Pool *pool = site_pool(fcinfo, false);
	Merge *sum = merge_create(CurrentMemoryContext, NO_STR);

	if (PG_ARGISNULL(0) && PG_ARGISNULL(1))
		PG_RETURN_NULL();
	site_begin_merge(site_of(fcinfo, false));
	for (int arg = 0; arg < 2; arg++)
	{
		if (!PG_ARGISNULL(arg))
			merge_add_value(sum, pool, arg_value(fcinfo, arg, NEED_STACKS));
	}
	return lazy_datum(merge_result(sum, pool));
}

SQL_FUNCTION(profile_subtract)
{
	const Value *later = arg_value(fcinfo, 0, NEED_STACKS);
	const Value *earlier = arg_value(fcinfo, 1, NEED_STACKS);
	Str *metrics = NULL;
	int count = 0;

	if (later == NULL || earlier == NULL)
		PG_RETURN_NULL();
	if (!PG_ARGISNULL(2))
		metrics = texts_in(PG_GETARG_ARRAYTYPE_P(2), &count);
	return lazy_datum(
		value_of_profile(subtract(later, earlier, metrics, count)));
}

/* (p, kind) */
SQL_FUNCTION(profile_store_mean)
{
	const Value *value = arg_value(fcinfo, 0, NEED_STACKS);

	return lazy_datum(
		value_of_profile(average_levels(value, arg_text(fcinfo, 1))));
}
