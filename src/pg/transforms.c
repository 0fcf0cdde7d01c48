/*
 * transforms.c
 *		Profile in, profile out.
 *
 * Regular expressions, ranges and jsonb are PostgreSQL's own.  They are applied
 * here, so that analysis/ need not know them.
 */
#include "pg/datum.h"

#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/rangetypes.h"
#include "utils/timestamp.h"

#include "analysis/merge.h"
#include "analysis/metrics.h"
#include "analysis/transform.h"

SQL_FUNCTION(profile_subsample)
{
	Stored *stored = arg_stored(fcinfo, 0, NEED_ALL);
	Str metric = arg_text(fcinfo, 2);
	Profile *p;

	if (stored == NULL || PG_ARGISNULL(1))
		PG_RETURN_NULL();
	p = stored_decode(stored);
	subsample(p, PG_GETARG_FLOAT8(1),
			  metric.data ? choose_metric(&stored->summary, metric) : NOT_FOUND,
			  arg_flag(fcinfo, 3));
	return profile_datum(p);
}

typedef struct Pattern
{
	Datum regex;
	Oid collation;
	Datum replacement;
	MemoryContext scratch; /* holds the last name replaced */
} Pattern;

static bool
name_matches(Str name, const void *arg)
{
	const Pattern *pattern = arg;

	return DatumGetBool(DirectFunctionCall2Coll(
		textregexeq, pattern->collation, text_datum(name), pattern->regex));
}

static Pattern *
arg_pattern(FunctionCallInfo fcinfo, int arg)
{
	Pattern *pattern = palloc0(sizeof(Pattern));

	pattern->regex = PointerGetDatum(PG_GETARG_TEXT_PP(arg));
	pattern->collation = PG_GET_COLLATION();

	/* A bad pattern is an error even where there is no name to try it on. */
	name_matches(STR(""), pattern);
	return pattern;
}

static StringTest
arg_name_test(FunctionCallInfo fcinfo, int arg)
{
	if (PG_ARGISNULL(arg))
		return (StringTest){0};
	return (StringTest){name_matches, arg_pattern(fcinfo, arg)};
}

static bool
labels_contain(Str labels, const void *wanted)
{
	return DatumGetBool(DirectFunctionCall2(jsonb_contains, jsonb_datum(labels),
											PointerGetDatum(wanted)));
}

/*
 * A bound in nanoseconds, as the first that is inside the range or past it.  A
 * sample counts as at the microsecond that profile_samples() shows for it.
 */
static int64
window_edge(RangeBound bound, int64 epoch, int64 unit)
{
	int128 edge = bound.lower ? -MAX_TIME : MAX_TIME + 1;

	if (!bound.infinite)
		edge = ((int128) DatumGetInt64(bound.val) - epoch +
				(bound.lower != bound.inclusive)) *
			   unit;
	return (int64) Min(Max(edge, -MAX_TIME), MAX_TIME + 1);
}

static TimeWindow
arg_window(FunctionCallInfo fcinfo, int arg, int64 epoch, int64 unit)
{
	RangeType *range;
	RangeBound lower;
	RangeBound upper;
	bool empty;

	if (PG_ARGISNULL(arg))
		return (TimeWindow){0};
	range = PG_GETARG_RANGE_P(arg);
	range_deserialize(
		lookup_type_cache(RangeTypeGetOid(range), TYPECACHE_RANGE_INFO), range,
		&lower, &upper, &empty);
	if (empty)
		return (TimeWindow){true, 0, 0};
	return (TimeWindow){true, window_edge(lower, epoch, unit),
						window_edge(upper, epoch, unit)};
}

SQL_FUNCTION(profile_filter)
{
	Filter filter = {
		.thread = arg_text(fcinfo, 1),
		.during = arg_window(fcinfo, 2, time_t_to_timestamptz(0), NS_PER_USEC),
		.offsets = arg_window(fcinfo, 3, 0, 1),
		.trace_id = arg_text(fcinfo, 4),
		.focus = arg_name_test(fcinfo, 6),
		.ignore = arg_name_test(fcinfo, 7),
		.hide = arg_name_test(fcinfo, 8),
	};
	Profile *p = arg_profile(fcinfo, 0);

	if (p == NULL)
		PG_RETURN_NULL();
	if (!PG_ARGISNULL(5))
		filter.labels = (StringTest){labels_contain, PG_GETARG_VARLENA_P(5)};
	if (!PG_ARGISNULL(9))
		filter.hide_in_app = PG_GETARG_BOOL(9) ? IN_APP_NO : IN_APP_YES;
	filter_profile(p, &filter);
	return profile_datum(p);
}

static Str
replace_matches(Str name, const void *arg)
{
	const Pattern *pattern = arg;
	MemoryContext caller = MemoryContextSwitchTo(pattern->scratch);
	Datum result;

	MemoryContextReset(pattern->scratch);
	result = DirectFunctionCall4Coll(
		textregexreplace, pattern->collation, text_datum(name), pattern->regex,
		pattern->replacement, CStringGetTextDatum("g"));
	name = to_utf8(varlena_bytes(DatumGetTextPP(result)));
	MemoryContextSwitchTo(caller);
	return name;
}

SQL_FUNCTION(profile_rename)
{
	Pattern *pattern = arg_pattern(fcinfo, 1);
	Profile *p = arg_profile(fcinfo, 0);

	pattern->replacement = PointerGetDatum(PG_GETARG_TEXT_PP(2));
	pattern->scratch = AllocSetContextCreate(
		CurrentMemoryContext, "profile name", ALLOCSET_DEFAULT_SIZES);
	rename_frames(p, replace_matches, pattern);
	return profile_datum(p);
}

SQL_FUNCTION(profile_tag_root)
{
	Profile *p = arg_profile(fcinfo, 0);

	tag_root(p, arg_text(fcinfo, 1));
	return profile_datum(p);
}

SQL_FUNCTION(profile_add)
{
	Profile *sum = NULL;

	for (int arg = 0; arg < 2; arg++)
	{
		if (!PG_ARGISNULL(arg))
			sum = merge_add(sum, arg_stored(fcinfo, arg, NEED_STACKS));
	}
	if (sum == NULL)
		PG_RETURN_NULL();
	return profile_datum(sum);
}
