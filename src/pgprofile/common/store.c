/*
 * store.c
 *		Finds or creates a store.
 */
#include "pgprofile/common/store.h"

static const char store_query[] =
	"SELECT pg_catalog.to_regclass(pg_catalog.format('%I.profiles', name)) "
	"           IS NOT NULL, "
	"       pg_catalog.to_regclass(pg_catalog.format('%I.requests', name)) "
	"           IS NOT NULL, "
	"       pg_catalog.to_regclass(pg_catalog.format('%I.remote_merges', "
	"name)) "
	"           IS NOT NULL "
	"FROM (VALUES ($1::pg_catalog.text)) AS store (name)";

typedef enum StoreLookup
{
	STORE_FOUND,
	STORE_MISSING,
	STORE_UNUSABLE, /* the cause is in db->failure */
} StoreLookup;

static PGresult *
run_with_name(Database *db, const char *sql, const char *name,
			  Patience patience)
{
	return database_run(db, &(Statement){.sql = sql,
										 .parameters = {1, &name},
										 .binary_result = true,
										 .patience = patience});
}

static StoreLookup
find_store(Database *db, const char *name, Patience patience)
{
	PGresult *found = run_with_name(db, store_query, name, patience);
	StoreLookup lookup;

	if (found == NULL)
		return STORE_UNUSABLE;
	db->has_coordinator = get_boolean(found, 0, 2);
	if (!get_boolean(found, 0, 0))
		lookup = STORE_MISSING;
	else if (get_boolean(found, 0, 1) || db->has_coordinator)
		lookup = STORE_FOUND;
	else
	{
		lookup = STORE_UNUSABLE;
		database_fail_as(db, (Report){0}, "schema \"%s\" is not a store", name);
	}
	PQclear(found);
	return lookup;
}

static bool
create_store(Database *db, const char *name, Patience patience)
{
	char *sql = psprintf("SELECT %s.profile_create_store($1::pg_catalog.text)",
						 db->schema);
	PGresult *result = run_with_name(db, sql, name, patience);

	pfree(sql);
	PQclear(result);
	return result != NULL ||
		   database_fail_as(db, db->failure,
							"could not create store \"%s\": %s", name,
							db->failure.message);
}

bool
store_open(Database *db, const char *name, Patience patience, bool *created)
{
	StoreLookup lookup = find_store(db, name, patience);

	if (created)
		*created = false;
	if (lookup != STORE_MISSING)
		return lookup == STORE_FOUND;
	if (created == NULL)
		return database_fail_as(db, (Report){0}, "there is no store \"%s\"",
								name);
	*created = create_store(db, name, patience);

	/* The failure does not matter if another client has just created it. */
	return *created ||
		   (db->conn && find_store(db, name, patience) == STORE_FOUND);
}
