/*
 * options.c
 *		The options that many functions share.
 */
#include "pg/datum/options.h"

/* The position of a value among an option's names; the first is the default. */
static int
choose(const char *option, Str value, const char *const *names, int count)
{
	StringInfoData valid;

	for (int i = 0; i < count; i++)
	{
		if (value.data == NULL || str_equal(value, str_of(names[i])))
			return i;
	}
	initStringInfo(&valid);
	for (int i = 0; i < count; i++)
		appendStringInfo(&valid, "%s\"%s\"", i > 0 ? ", " : "", names[i]);
	unknown_option(option, value, valid.data);
}

Layout
arg_layout(FunctionCallInfo fcinfo, int arg)
{
	static const char *const names[] = {
		[LAYOUT_LEFT_HEAVY] = "left_heavy",
		[LAYOUT_ALPHABETICAL] = "alphabetical",
		[LAYOUT_CALL_ORDER] = "call_order",
	};

	return choose("layout", arg_text(fcinfo, arg), names, lengthof(names));
}

GroupBy
parse_group_by(Str name)
{
	static const char *const names[] = {
		[GROUP_BY_FUNCTION] = "function", [GROUP_BY_NAME] = "name",
		[GROUP_BY_LINE] = "line",		  [GROUP_BY_FILE] = "file",
		[GROUP_BY_MODULE] = "module",	  [GROUP_BY_STABLE] = "stable",
	};

	return choose("group_by", name, names, lengthof(names));
}

GroupBy
arg_group_by(FunctionCallInfo fcinfo, int arg)
{
	return parse_group_by(arg_text(fcinfo, arg));
}

ScaleBy
parse_scale_by(Str name)
{
	static const char *const names[] = {
		[SCALE_BY_NONE] = "none",
		[SCALE_BY_TOTAL] = "total",
		[SCALE_BY_DURATION] = "duration",
		[SCALE_BY_PROFILES] = "profiles",
	};

	return choose("scale_by", name, names, lengthof(names));
}

ScaleBy
parse_row_scale(Str name)
{
	static const char *const names[] = {"total", "duration", "profiles"};
	static const ScaleBy scales[] = {SCALE_BY_TOTAL, SCALE_BY_DURATION,
									 SCALE_BY_PROFILES};

	return scales[choose("scale_by", name, names, lengthof(names))];
}

double
arg_min_share(FunctionCallInfo fcinfo, int arg)
{
	double share = PG_ARGISNULL(arg) ? 0 : PG_GETARG_FLOAT8(arg);

	if (!(share >= 0 && share <= 1))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("min_share must be between 0 and 1"));
	return share;
}

uint32
arg_positive(FunctionCallInfo fcinfo, int arg, const char *name)
{
	if (PG_ARGISNULL(arg))
		return 0;
	if (PG_GETARG_INT32(arg) < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be 1 or more", name));
	return PG_GETARG_INT32(arg);
}
