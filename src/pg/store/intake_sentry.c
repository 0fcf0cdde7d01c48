/*
 * intake_sentry.c
 *		Adds the profiles and spans of Sentry's envelopes to a store.
 */
#include "pg/store/intake.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "analysis/graph/reading_cost.h"
#include "formats/reader.h"
#include "pg/datum/input_limit.h"
#include "pg/store/columns.h"
#include "pg/store/excess.h"

/*
 * A span that names no profiler belongs to the profile in its own envelope.
 * Only the database reads that profile, so its id is passed on in a setting,
 * which saves a round trip.
 */
#define EVENT_ID_SETTING "pgprofile.event_id"

enum
{
	SENTRY_STORE,
	SENTRY_FILE,
	SENTRY_FORMAT,
	SENTRY_SERVICE
};

typedef struct SentryIntake
{
	Intake intake;
	Arrival arrival;
	Str meta;
} SentryIntake;

static Str
first_element(Str array)
{
	JsonCursor *c;

	if (!str_starts_with(array, STR("[")))
		return NO_STR;
	c = json_open(array, "metadata", "$");
	json_enter_array(c);
	return json_next_element(c) ? json_skip(c) : NO_STR;
}

static Str
transaction_name(Str meta)
{
	Str name =
		json_string_member(json_member(meta, STR("transaction")), STR("name"));

	if (name.data != NULL)
		return name;
	return json_string_member(
		first_element(json_member(meta, STR("transactions"))), STR("name"));
}

static void
add_tag(JsonObject *tags, const char *key, Str json)
{
	if (json.data != NULL)
		json_object_add(tags, str_of(key), json);
}

static Datum
tags_of_profile(Str meta)
{
	JsonObject tags = {0};

	add_tag(&tags, "release", json_string_member(meta, STR("release")));
	add_tag(&tags, "environment", json_string_member(meta, STR("environment")));
	add_tag(&tags, "transaction", transaction_name(meta));
	return jsonb_datum(json_object_finish(&tags, "metadata"));
}

/* The SDK for Apple's systems calls it profile_id. */
static void
remember_event_id(Str meta)
{
	Str json = json_string_member(meta, STR("event_id"));
	Str id = json_text(json.data ? json
								 : json_string_member(meta, STR("profile_id")));
	Datum cut =
		DirectFunctionCall2(text_left, text_datum(id.data ? id : STR("")),
							Int32GetDatum(MAX_PROFILER_ID_CHARACTERS));

	set_config_option(EVENT_ID_SETTING, TextDatumGetCString(cut), PGC_USERSET,
					  PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
}

/* Returns whether the file has a profile. */
static Datum
read_profile(void *arg, Str data)
{
	SentryIntake *sentry = arg;
	Profile *p =
		read_any_format(data, arg_format(sentry->intake.caller, SENTRY_FORMAT));

	if (p == NULL)
		return BoolGetDatum(false);
	check_reading_cost(p, &(ReadingCost){0});
	sentry->meta = string_at(p, p->meta);
	sentry->arrival = intake_encode(&sentry->intake, p);
	return BoolGetDatum(true);
}

SQL_FUNCTION(profile_store_add_sentry)
{
	SentryIntake sentry = {intake_begin(fcinfo, SENTRY_SERVICE)};
	Str file = arg_bytes(fcinfo, SENTRY_FILE);
	const char *excess;
	bool has_profile;

	if (PG_ARGISNULL(SENTRY_STORE) || PG_ARGISNULL(SENTRY_FILE))
		PG_RETURN_NULL();

	/*
	 * profile.max_input_size allows a sample for every 86 bytes, but an SDK
	 * needs as few as 58.  So the limits grow with the file, whose size the
	 * server has checked.
	 */
	has_profile = DatumGetBool(under_input_limit_or(
		file.len + file.len / 2, read_profile, &sentry, file));
	remember_event_id(sentry.meta);
	if (!has_profile)
		PG_RETURN_INT64(0);

	sentry.intake.tags = not_null(tags_of_profile(sentry.meta));
	excess = find_excess(sentry.intake.service, sentry.intake.tags);
	if (excess != NULL)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s", excess));
	intake_add(&sentry.intake, sentry.arrival);
	PG_RETURN_INT64(sentry.intake.stored);
}

enum
{
	SPAN_STORE,
	SPAN_SERVICE,
	SPAN_TRACE_ID,
	SPAN_ID,
	SPAN_NAME,
	SPAN_OP,
	SPAN_START,
	SPAN_END,
	SPAN_PROFILER_ID,
	SPAN_THREAD_ID,
	SPAN_RELEASE,
	SPAN_ENVIRONMENT,
	SPAN_FOLLOWS_PROFILE
};

static const StoreStatement insert_span = {
	"INSERT INTO %s.spans (service, trace_id, span_id, name, op, at, duration, "
	"profiler_id, thread_id, tags) "
	"VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING",
	{TEXTOID, TEXTOID, TEXTOID, TEXTOID, TEXTOID, TIMESTAMPTZOID, INTERVALOID,
	 TEXTOID, TEXTOID, JSONBOID}};

/* It has no days, whose length would depend on the reader's time zone. */
static NullableDatum
duration_of_span(FunctionCallInfo fcinfo)
{
	Interval *duration = palloc0(sizeof(Interval));

	if (PG_ARGISNULL(SPAN_START) || PG_ARGISNULL(SPAN_END))
		return SQL_NULL;
	if (pg_sub_s64_overflow(PG_GETARG_TIMESTAMPTZ(SPAN_END),
							PG_GETARG_TIMESTAMPTZ(SPAN_START), &duration->time))
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("a span's duration is out of range"));
	return not_null(IntervalPGetDatum(duration));
}

static NullableDatum
profiler_of_span(FunctionCallInfo fcinfo)
{
	const char *id;

	if (!PG_ARGISNULL(SPAN_PROFILER_ID) ||
		!arg_flag(fcinfo, SPAN_FOLLOWS_PROFILE))
		return fcinfo->args[SPAN_PROFILER_ID];
	id = GetConfigOption(EVENT_ID_SETTING, true, false);
	return id && *id ? not_null(CStringGetTextDatum(id)) : SQL_NULL;
}

static Datum
tags_of_span(FunctionCallInfo fcinfo)
{
	JsonObject tags = {0};

	if (!PG_ARGISNULL(SPAN_RELEASE))
		json_object_add_string(&tags, STR("release"),
							   arg_text(fcinfo, SPAN_RELEASE));
	if (!PG_ARGISNULL(SPAN_ENVIRONMENT))
		json_object_add_string(&tags, STR("environment"),
							   arg_text(fcinfo, SPAN_ENVIRONMENT));
	return jsonb_datum(json_object_finish(&tags, "span"));
}

SQL_FUNCTION(profile_store_add_span)
{
	const NullableDatum *args = fcinfo->args;

	if (PG_ARGISNULL(SPAN_STORE))
		PG_RETURN_NULL();
	PG_RETURN_INT64(statement_write(
		fcinfo, &insert_span, TextDatumGetCString(args[SPAN_STORE].value),
		(NullableDatum[]){args[SPAN_SERVICE], args[SPAN_TRACE_ID],
						  args[SPAN_ID], args[SPAN_NAME], args[SPAN_OP],
						  args[SPAN_START], duration_of_span(fcinfo),
						  profiler_of_span(fcinfo), args[SPAN_THREAD_ID],
						  not_null(tags_of_span(fcinfo))}));
}
