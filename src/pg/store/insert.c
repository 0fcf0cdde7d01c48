/*
 * insert.c
 *		The trigger that inserts a row of a store's view into its table, and the
 *		check of an updated row.
 *
 * It is written in C because it runs for each row, and PL/pgSQL would take a
 * sixth of an INSERT's time.  Like a foreign key's trigger, it writes with the
 * privileges of the relation's owner, so a role that attaches it to a view of
 * its own gains nothing.  But a role that row-level security restricts writes
 * as itself, so that the policies apply.  Either way, the row's frames are
 * first named from the store's debug files, which are read as the owner.
 */
#include "pg/datum/datum.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "pg/store/columns.h"
#include "pg/store/kinds.h"
#include "pg/store/naming.h"
#include "pg/store/oddity.h"
#include "pg/store/policies.h"
#include "pg/store/statements.h"

#define MAX_SERVICE_BYTES 1024

/* The view's columns, and then one that only the table has. */
enum
{
	COLUMN_ID,
	COLUMN_AT,
	COLUMN_SERVICE,
	COLUMN_KIND,
	COLUMN_TAGS,
	COLUMN_PROFILE,
	COLUMN_PROFILER_ID,
	COLUMNS,
	VIEW_COLUMNS = COLUMN_PROFILER_ID
};

typedef struct StoreRow
{
	Oid types[COLUMNS];
	Datum values[COLUMNS];
	bool nulls[COLUMNS];
} StoreRow;

/* Any role can attach the trigger to a view, so it checks what it is given. */
static StoreRow
new_row(FunctionCallInfo fcinfo)
{
	const TriggerData *trigger = (TriggerData *) fcinfo->context;
	StoreRow row = {{INT8OID, TIMESTAMPTZOID, TEXTOID, TEXTOID, JSONBOID,
					 profile_type(fcinfo), TEXTOID}};
	bool fits = CALLED_AS_TRIGGER(fcinfo) &&
				TRIGGER_FIRED_INSTEAD(trigger->tg_event) &&
				TRIGGER_FIRED_BY_INSERT(trigger->tg_event) &&
				trigger->tg_relation->rd_att->natts == VIEW_COLUMNS;

	for (int i = 0; fits && i < VIEW_COLUMNS; i++)
		fits = TupleDescAttr(trigger->tg_relation->rd_att, i)->atttypid ==
			   row.types[i];
	if (!fits)
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this trigger must be fired instead of INSERT on a "
					   "store's view \"profiles\""));
	heap_deform_tuple(trigger->tg_trigtuple, trigger->tg_relation->rd_att,
					  row.values, row.nulls);
	return row;
}

static bool
is_longer(const StoreRow *row, int column, size_t bytes)
{
	return !row->nulls[column] &&
		   VARSIZE_ANY_EXHDR(DatumGetTextPP(row->values[column])) > bytes;
}

static bool
is_in_years_1_to_9999(TimestampTz at)
{
	return at >= (date2j(1, 1, 1) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY &&
		   at < (date2j(10000, 1, 1) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
}

static void
check_row(const StoreRow *row)
{
	if (row->nulls[COLUMN_SERVICE] || row->nulls[COLUMN_PROFILE])
		ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
				errmsg("a row of a store needs \"service\" and \"p\""));
	if (is_longer(row, COLUMN_SERVICE, MAX_SERVICE_BYTES) ||
		is_longer(row, COLUMN_KIND, MAX_KIND_BYTES))
		ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
				errmsg("\"service\" may have %d bytes, and \"kind\" %d",
					   MAX_SERVICE_BYTES, MAX_KIND_BYTES));
	if (!row->nulls[COLUMN_AT] &&
		!is_in_years_1_to_9999(DatumGetTimestampTz(row->values[COLUMN_AT])))
		ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
				errmsg("\"at\" must lie in the years 1 to 9999"));
	if (!row->nulls[COLUMN_TAGS] &&
		!JB_ROOT_IS_OBJECT(DatumGetJsonbP(row->values[COLUMN_TAGS])))
		ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
				errmsg("\"tags\" must be a JSON object"));
}

static void
set_column(StoreRow *row, int column, Datum value)
{
	row->values[column] = value;
	row->nulls[column] = false;
}

static void
check_weights(const Stored *stored)
{
	char *oddity = oddity_of(value_of_stored(stored));

	if (oddity != NULL)
		ereport(
			ERROR, errcode(ERRCODE_CHECK_VIOLATION),
			errmsg("a store cannot take this profile: %s", oddity),
			errdetail("It would spoil every flame graph that includes it."));
}

static void
fill_in(StoreRow *row, const Stored *stored)
{
	int64 start = stored->summary.extent.start;
	Str id = profiler_id(stored);

	if (row->nulls[COLUMN_AT])
		set_column(
			row, COLUMN_AT,
			start != NO_TIME
				? timestamp_datum(start)
				: TimestampTzGetDatum(GetCurrentTransactionStartTimestamp()));
	if (row->nulls[COLUMN_KIND])
		set_column(row, COLUMN_KIND, default_kind(row->values[COLUMN_PROFILE]));
	if (row->nulls[COLUMN_TAGS])
		set_column(row, COLUMN_TAGS, jsonb_datum(NO_STR));
	row->nulls[COLUMN_PROFILER_ID] = true;
	if (id.data != NULL)
		set_column(
			row, COLUMN_PROFILER_ID,
			DirectFunctionCall2(text_left, text_datum(id),
								Int32GetDatum(MAX_PROFILER_ID_CHARACTERS)));
}

static const StoreStatement insert_raw = {
	"INSERT INTO %s.raw (at, service, kind, tags, fresh, profiler_id) "
	"VALUES ($1, $2, $3, $4, $5, $6) RETURNING id",
	{TIMESTAMPTZOID, TEXTOID, TEXTOID, JSONBOID, PROFILEOID, TEXTOID}};

/* Returns the row's id. */
static int64
insert_row(FunctionCallInfo fcinfo, Oid store, const StoreRow *row)
{
	NullableDatum values[COLUMNS];
	bool is_null = true;
	Datum id = 0;

	for (int i = 0; i < COLUMNS; i++)
		values[i] = (NullableDatum){row->values[i], row->nulls[i]};
	SPI_connect();
	if (statement_execute(fcinfo, &insert_raw, get_namespace_name(store),
						  &values[COLUMN_AT]) == SPI_OK_INSERT_RETURNING &&
		SPI_processed == 1 &&
		SPI_gettypeid(SPI_tuptable->tupdesc, 1) == INT8OID)
		id = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1,
						   &is_null);
	if (is_null)
		ereport(ERROR, errcode(ERRCODE_TRIGGERED_ACTION_EXCEPTION),
				errmsg("the store's table \"raw\" did not take the row"));
	SPI_finish();
	return DatumGetInt64(id);
}

SQL_FUNCTION(profile_store_insert)
{
	StoreRow row = new_row(fcinfo);
	Relation view = ((TriggerData *) fcinfo->context)->tg_relation;
	Oid store = RelationGetNamespace(view);
	const Stored *stored;
	Oid caller;
	Oid writer;
	int security;

	check_row(&row);
	stored = datum_stored(row.values[COLUMN_PROFILE], NEED_ALL);
	check_weights(stored);
	fill_in(&row, stored);

	/* After an error, the transaction's abort restores the user. */
	GetUserIdAndSecContext(&caller, &security);
	writer = must_insert_as_caller(store) ? caller : view->rd_rel->relowner;
	SetUserIdAndSecContext(view->rd_rel->relowner,
						   security | SECURITY_LOCAL_USERID_CHANGE);
	if (has_debug_files(fcinfo, store))
		row.values[COLUMN_PROFILE] =
			name_new_row(fcinfo, store, &row.types[COLUMN_SERVICE],
						 &row.values[COLUMN_SERVICE], stored);
	SetUserIdAndSecContext(writer, security | SECURITY_LOCAL_USERID_CHANGE);
	set_column(&row, COLUMN_ID, Int64GetDatum(insert_row(fcinfo, store, &row)));
	SetUserIdAndSecContext(caller, security);

	return PointerGetDatum(
		heap_form_tuple(view->rd_att, row.values, row.nulls));
}

/* A thin value is not flattened for this. */
static bool
is_same_profile(Datum first, Datum second)
{
	const Value *a = datum_value(first, NEED_ALL);
	const Value *b = datum_value(second, NEED_ALL);

	if (a->form == VALUE_THIN && b->form == VALUE_THIN &&
		same_digest(a->symbols.digest, b->symbols.digest) &&
		str_equal(a->stored->bytes, b->stored->bytes))
		return true;
	return stored_compare(datum_stored(first, NEED_ALL),
						  datum_stored(second, NEED_ALL)) == 0;
}

/* The arguments that follow the view's columns. */
enum
{
	ARG_OLD_ID = VIEW_COLUMNS,
	ARG_OLD_PROFILE,
	ARG_IS_LATEST
};

SQL_FUNCTION(profile_store_check_update)
{
	StoreRow row = {0};

	if (PG_ARGISNULL(ARG_OLD_ID) || PG_ARGISNULL(ARG_OLD_PROFILE))
		PG_RETURN_NULL();
	for (int i = 0; i < VIEW_COLUMNS; i++)
	{
		row.values[i] = PG_GETARG_DATUM(i);
		row.nulls[i] = PG_ARGISNULL(i);
	}
	check_row(&row);
	if (PG_ARGISNULL(COLUMN_ID) ||
		PG_GETARG_INT64(COLUMN_ID) != PG_GETARG_INT64(ARG_OLD_ID) ||
		!is_same_profile(row.values[COLUMN_PROFILE],
						 PG_GETARG_DATUM(ARG_OLD_PROFILE)))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("\"id\" and \"p\" of a store's row cannot be updated"),
				errhint("Delete the row, and insert another."));
	if (!arg_flag(fcinfo, ARG_IS_LATEST))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("could not serialize access due to concurrent update"));
	return row.values[COLUMN_SERVICE];
}
