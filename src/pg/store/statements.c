/*
 * statements.c
 *		Runs statements on a store, with plans that last for the session.
 */
#include "pg/store/statements.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/*
 * PostgreSQL plans again if the objects change, but keeps the parameters'
 * types.  The calling function is dropped along with the type profile.
 */
typedef struct PlanKey
{
	const StoreStatement *statement;
	Oid caller;
	NameData schema;
} PlanKey;

typedef struct CachedPlanOfStore
{
	PlanKey key;
	SPIPlanPtr plan;
} CachedPlanOfStore;

char *
extension_schema(FunctionCallInfo caller)
{
	return get_namespace_name(get_func_namespace(caller->flinfo->fn_oid));
}

Oid
profile_type(FunctionCallInfo caller)
{
	return GetSysCacheOid2(
		TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("profile"),
		ObjectIdGetDatum(get_func_namespace(caller->flinfo->fn_oid)));
}

static SPIPlanPtr
prepare(FunctionCallInfo caller, const StoreStatement *statement,
		const char *schema)
{
	Oid types[MAX_PARAMETERS];
	int count = 0;
	SPIPlanPtr plan;

	for (; count < MAX_PARAMETERS && statement->types[count]; count++)
		types[count] = statement->types[count] == PROFILEOID
						   ? profile_type(caller)
						   : statement->types[count];
	plan =
		SPI_prepare_cursor(psprintf(statement->text, quote_identifier(schema)),
						   count, types, CURSOR_OPT_GENERIC_PLAN);
	if (plan == NULL || SPI_keepplan(plan) != 0)
		elog(ERROR, "could not prepare a statement on a store");
	return plan;
}

static SPIPlanPtr
find_plan(FunctionCallInfo caller, const StoreStatement *statement,
		  const char *schema)
{
	static HTAB *plans;
	CachedPlanOfStore *cached;
	SPIPlanPtr plan;
	PlanKey key;

	if (plans == NULL)
		plans = hash_create("profile store statements", 16,
							&(HASHCTL){.keysize = sizeof(PlanKey),
									   .entrysize = sizeof(CachedPlanOfStore)},
							HASH_ELEM | HASH_BLOBS);
	memset(&key, 0, sizeof(key));
	key.statement = statement;
	key.caller = caller->flinfo->fn_oid;
	namestrcpy(&key.schema, schema);
	cached = hash_search(plans, &key, HASH_FIND, NULL);
	if (cached != NULL)
		return cached->plan;

	plan = prepare(caller, statement, schema);
	cached = hash_search(plans, &key, HASH_ENTER, NULL);
	cached->plan = plan;
	return plan;
}

int
statement_execute(FunctionCallInfo caller, const StoreStatement *statement,
				  const char *schema, const NullableDatum *values)
{
	SPIPlanPtr plan = find_plan(caller, statement, schema);
	Datum datums[MAX_PARAMETERS];
	char nulls[MAX_PARAMETERS];

	for (int i = 0; i < SPI_getargcount(plan); i++)
	{
		datums[i] = values[i].value;
		nulls[i] = values[i].isnull ? 'n' : ' ';
	}
	return SPI_execute_plan(plan, datums, nulls, false, 0);
}

int64
statement_write(FunctionCallInfo caller, const StoreStatement *statement,
				const char *schema, const NullableDatum *values)
{
	int64 rows;

	SPI_connect();
	if (statement_execute(caller, statement, schema, values) < 0)
		elog(ERROR, "could not write to a store");
	rows = (int64) SPI_processed;
	SPI_finish();
	return rows;
}
