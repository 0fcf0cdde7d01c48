/*
 * filter.c
 *		profile_filter().
 *
 * Ranges and jsonb are PostgreSQL's own.  They are applied here, so that
 * analysis/ need not know them.
 */
#include "pg/datum/pattern.h"

#include "utils/builtins.h"
#include "utils/rangetypes.h"
#include "utils/timestamp.h"

#include "pg/datum/lazy.h"
#include "pg/datum/site.h"
#include "pg/functions/labels.h"

enum
{
	ARG_THREAD = 1,
	ARG_DURING,
	ARG_OFFSETS,
	ARG_TRACE_ID,
	ARG_LABELS,
	ARG_FOCUS,
	ARG_IGNORE,
	ARG_HIDE,
	ARG_IN_APP
};

/* What is cached for one combination of the arguments from labels onward. */
typedef struct FilterNote
{
	StackMap *map; /* NULL if no stack changes */
	StringTest labels;
} FilterNote;

static InApp
arg_hidden_in_app(FunctionCallInfo fcinfo)
{
	if (PG_ARGISNULL(ARG_IN_APP))
		return IN_APP_UNKNOWN;
	return PG_GETARG_BOOL(ARG_IN_APP) ? IN_APP_NO : IN_APP_YES;
}

static FilterNote *
make_note(FunctionCallInfo fcinfo, Pool *pool)
{
	FilterNote *note = new_array(FilterNote, 1);
	FrameFilter filter = {
		arg_name_test(fcinfo, ARG_FOCUS), arg_name_test(fcinfo, ARG_IGNORE),
		arg_name_test(fcinfo, ARG_HIDE), arg_hidden_in_app(fcinfo)};

	note->labels = arg_label_test(fcinfo, ARG_LABELS, pool);
	if (filter.focus.matches || filter.ignore.matches || filter.hide.matches ||
		filter.hide_in_app != IN_APP_UNKNOWN)
		note->map = stack_map_create(pool->symbols, pool->symbols, true,
									 filter_rule(filter));
	return note;
}

static FilterNote *
note_for(FunctionCallInfo fcinfo, Pool *pool)
{
	char in_app = (char) arg_hidden_in_app(fcinfo);
	Str arguments[] = {arg_bytes(fcinfo, ARG_LABELS),
					   arg_bytes(fcinfo, ARG_FOCUS),
					   arg_bytes(fcinfo, ARG_IGNORE),
					   arg_bytes(fcinfo, ARG_HIDE),
					   {&in_app, 1}};
	Str key = note_key(arguments, lengthof(arguments));
	FilterNote *note = pool_find_note(pool, NOTE_OF_OWNER, key);

	if (note == NULL)
	{
		MemoryContext caller = pool_enter(pool);

		note = make_note(fcinfo, pool);
		pool_add_note(pool, NOTE_OF_OWNER, key, note);
		pool_leave(pool, caller);
	}
	return note;
}

/*
 * Converts a range's bound to nanoseconds: the first one inside the range for a
 * lower bound, and the first one past it for an upper bound.  A sample is
 * treated as being at the microsecond that profile_samples() shows for it.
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
	Pool *pool = site_pool(fcinfo, true);
	FilterNote *note = note_for(fcinfo, pool);
	SampleFilter filter = {
		.thread = arg_text(fcinfo, ARG_THREAD),
		.during = arg_window(fcinfo, ARG_DURING, time_t_to_timestamptz(0),
							 NS_PER_USEC),
		.offsets = arg_window(fcinfo, ARG_OFFSETS, 0, 1),
		.trace_id = arg_text(fcinfo, ARG_TRACE_ID),
		.labels = note->labels,
	};
	const Value *value = arg_unsettled(fcinfo, 0, NEED_ALL);

	if (value == NULL)
		PG_RETURN_NULL();
	return lazy_datum(filter_value(value, pool, &filter, note->map));
}
