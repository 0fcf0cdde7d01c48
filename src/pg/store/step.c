/*
 * step.c
 *		Runs a step of a store's maintenance as the store's owner.
 *
 * The owner can attach functions, triggers and rules to any statement that
 * touches the store, so a superuser who maintains it must not run them with a
 * superuser's privileges.  SET ROLE is not enough, since such code could reset
 * it.  VACUUM and REFRESH MATERIALIZED VIEW switch users in the same way.
 */
#include "pg/datum/datum.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_namespace.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/syscache.h"

#if PG_VERSION_NUM < 160000
#define member_can_set_role is_member_of_role
#endif

static Oid
owner_of(const char *store)
{
	HeapTuple tuple = SearchSysCache1(NAMESPACENAME, CStringGetDatum(store));
	Oid owner;

	if (!HeapTupleIsValid(tuple))
		ereport(ERROR, errcode(ERRCODE_INVALID_SCHEMA_NAME),
				errmsg("store \"%s\" does not exist", store),
				errhint("Create it with profile_create_store()."));
	owner = ((Form_pg_namespace) GETSTRUCT(tuple))->nspowner;
	ReleaseSysCache(tuple);
	return owner;
}

/* The first value of a query as text, or NULL. */
static char *
value_of(const char *query)
{
	MemoryContext context = CurrentMemoryContext;
	char *value = NULL;

	SPI_connect();
	if (SPI_execute(query, false, 1) == SPI_OK_SELECT && SPI_processed == 1)
		value = SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1);
	if (value != NULL)
		value = MemoryContextStrdup(context, value);
	SPI_finish();
	return value;
}

SQL_FUNCTION(profile_store_step)
{
	char *store = text_to_cstring(PG_GETARG_TEXT_PP(0));
	char *query = text_to_cstring(PG_GETARG_TEXT_PP(1));
	Oid owner = owner_of(store);
	Oid caller;
	int security;
	int settings;
	char *value;

	if (!member_can_set_role(GetUserId(), owner))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of store \"%s\"", store));
	if (IsTransactionBlock() && !IsSubTransaction())
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("profile_maintain and a store's other procedures cannot "
					   "run inside a transaction block"),
				errhint("They commit each step.  Send the CALL by itself, with "
						"autocommit on."));

	/* After an error, the transaction's abort restores both. */
	GetUserIdAndSecContext(&caller, &security);
	SetUserIdAndSecContext(owner, security | SECURITY_LOCAL_USERID_CHANGE |
									  SECURITY_RESTRICTED_OPERATION);
	settings = NewGUCNestLevel();

	value = value_of(query);

	AtEOXact_GUC(false, settings);
	SetUserIdAndSecContext(caller, security);

	if (value == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(value));
}
