/*
 * intake.c
 *		Adds profiles to a store, as a row for each kind.
 *
 * This runs for each request, and PL/pgSQL would add a tenth to its time.  Rows
 * go through the view "profiles", with the caller's privileges.
 */
#include "pg/store/intake.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "analysis/kinds/plan.h"
#include "pg/datum/rows.h"
#include "pg/store/kinds.h"

/*
 * What is done to a profile before it is encoded counts toward the limits on
 * reading.  With this many weights, that is little.
 */
#define MAX_WEIGHTS_TO_SPLIT_EARLY 100000

/* With a null profile, it only checks that the role may insert. */
static const StoreStatement insert_profile = {
	"INSERT INTO %s.profiles (at, service, kind, tags, p) "
	"SELECT $1, $2, $3, $4, $5 WHERE $5 IS NOT NULL",
	{TIMESTAMPTZOID, TEXTOID, TEXTOID, JSONBOID, PROFILEOID}};

static const StoreStatement add_snapshot = {
	"SELECT stored, restarted "
	"FROM %s.profile_store_add_snapshot($1, $2, $3, $4, $5, $6, $7, $8)",
	{TEXTOID, PROFILEOID, TEXTOID, TEXTOID, TIMESTAMPTZOID, JSONBOID, JSONBOID,
	 TEXTOID}};

Intake
intake_begin(FunctionCallInfo fcinfo, int service)
{
	const NullableDatum *args = &fcinfo->args[service];

	return (Intake){.caller = fcinfo,
					.store = fcinfo->args[0],
					.service =
						args[0].isnull
							? not_null(CStringGetTextDatum("unknown_service"))
							: args[0],
					.kind = args[1],
					.at = args[2],
					.received = args[3],
					.tags = SQL_NULL,
					.stated_json = SQL_NULL,
					.snapshots = SQL_NULL,
					.stated = {.kind = arg_text(fcinfo, service + 1)},
					.restarted = SQL_NULL};
}

void
intake_read_stated(Intake *intake, int stated)
{
	Str kind = intake->stated.kind;

	intake->stated_json = intake->caller->args[stated];
	intake->snapshots = intake->caller->args[stated + 1];
	intake->stated = arg_stated(intake->caller, stated);
	intake->stated.kind = kind;
}

static bool
may_be_snapshot(const Intake *intake, const Summary *summary)
{
	for (uint32 i = 0; !intake->snapshots.isnull && i < summary->metric_count;
		 i++)
	{
		if (is_counter(summary, i, &intake->stated))
			return true;
	}
	return false;
}

/* Most profiles give one row, and so need to be encoded only once. */
Arrival
intake_encode(const Intake *intake, Profile *p)
{
	Summary summary = summarize_profile(p);
	uint64 weights = (uint64) Max(p->stacks.nodes.count, p->samples.count) *
					 p->metrics.count;
	Arrival arrival = {.kind = SQL_NULL};

	if (weights <= MAX_WEIGHTS_TO_SPLIT_EARLY &&
		!may_be_snapshot(intake, &summary))
		arrival.kind.isnull =
			!become_only_kind(p, &intake->stated, &arrival.kind.value);
	arrival.profile = profile_datum(p);
	return arrival;
}

/* A profile's rows, which all have one time. */
typedef struct Insertion
{
	Intake *intake;
	NullableDatum at;
} Insertion;

static void
insert(Insertion *rows, NullableDatum kind, NullableDatum profile)
{
	Intake *intake = rows->intake;

	intake->stored +=
		statement_write(intake->caller, &insert_profile,
						TextDatumGetCString(intake->store.value),
						(NullableDatum[]){rows->at, intake->service, kind,
										  intake->tags, profile});
}

static void
insert_kind(Datum kind, Datum profile, void *rows)
{
	insert(rows, not_null(kind), not_null(profile));
}

static NullableDatum
result_column(int number)
{
	NullableDatum column;

	column.value = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc,
								 number, &column.isnull);
	return column;
}

static void
insert_snapshot(Insertion *rows, Datum profile)
{
	Intake *intake = rows->intake;
	NullableDatum restarted;

	SPI_connect();
	if (statement_execute(
			intake->caller, &add_snapshot, extension_schema(intake->caller),
			(NullableDatum[]){intake->store, not_null(profile), intake->service,
							  intake->kind, rows->at, intake->tags,
							  intake->stated_json, intake->snapshots}) !=
			SPI_OK_SELECT ||
		SPI_processed != 1)
		elog(ERROR, "could not add a snapshot to a store");
	intake->stored += DatumGetInt64(result_column(1).value);
	restarted = result_column(2);
	if (intake->restarted.isnull || DatumGetBool(restarted.value))
		intake->restarted = restarted;
	SPI_finish();
}

void
intake_add(Intake *intake, Arrival arrival)
{
	const Summary *summary =
		&datum_stored(arrival.profile, NEED_HEADER)->summary;
	Insertion rows = {intake, intake->at};

	if (rows.at.isnull)
		rows.at = summary->extent.start != NO_TIME
					  ? not_null(timestamp_datum(summary->extent.start))
					  : intake->received;
	if (!arrival.kind.isnull)
		insert(&rows, arrival.kind, not_null(arrival.profile));
	else if (may_be_snapshot(intake, summary))
		insert_snapshot(&rows, arrival.profile);
	else
		for_each_kind(arrival.profile, &intake->stated, insert_kind, &rows);
}

Datum
intake_end(const Intake *intake)
{
	Rows *result = rows_begin(intake->caller, NULL);

	row_int8(result, intake->stored);
	if (intake->restarted.isnull)
		row_null(result);
	else
		row_bool(result, DatumGetBool(intake->restarted.value));
	row_null(result);
	row_null(result);
	row_end(result);
	return rows_end(result);
}

enum
{
	ARG_STORE,
	ARG_PROFILE,
	ARG_SERVICE,
	ARG_TAGS = ARG_SERVICE + 4,
	ARG_STATED
};

SQL_FUNCTION(profile_store_add)
{
	Intake intake = intake_begin(fcinfo, ARG_SERVICE);

	if (PG_ARGISNULL(ARG_STORE))
		PG_RETURN_NULL();
	intake.tags = fcinfo->args[ARG_TAGS];
	intake_read_stated(&intake, ARG_STATED);
	if (PG_ARGISNULL(ARG_PROFILE))
		insert(&(Insertion){&intake, SQL_NULL}, SQL_NULL, SQL_NULL);
	else
		intake_add(&intake, (Arrival){PG_GETARG_DATUM(ARG_PROFILE), SQL_NULL});
	return intake_end(&intake);
}

/* (store, key) */
SQL_FUNCTION(profile_store_add_request)
{
	static const StoreStatement insert_request = {
		"INSERT INTO %s.requests (key) VALUES ($1)", {BYTEAOID}};

	statement_write(fcinfo, &insert_request,
					TextDatumGetCString(PG_GETARG_DATUM(0)), &fcinfo->args[1]);
	PG_RETURN_VOID();
}
