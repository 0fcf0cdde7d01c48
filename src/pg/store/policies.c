/*
 * policies.c
 *		Keeps a store's views from passing over row-level security.
 *
 * A view reads its tables as its owner, whom policies do not restrict.  It also
 * reads rollups and partitions, to which a policy on "raw" does not apply.  So
 * once a policy restricts a role on any of these tables, the views serve that
 * role only if they read as the role, and all the tables restrict it.
 */
#include "pg/store/policies.h"

#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"

/* The tables that the views name.  The first has partitions. */
static const char *const tables[] = {"raw", "raw_fresh", "symbols", "sums",
									 "fresh_sums"};

static bool
restricts(Oid table, Oid role)
{
	return check_enable_rls(table, role, true) == RLS_ENABLED;
}

/* A table of the store on which policies restrict the role, or InvalidOid. */
static Oid
restricting_table(Oid store, Oid role)
{
	List *all =
		find_all_inheritors(get_relname_relid(tables[0], store), NoLock, NULL);
	ListCell *cell;

	for (size_t i = 1; i < lengthof(tables); i++)
		all = lappend_oid(all, get_relname_relid(tables[i], store));
	foreach (cell, all)
	{
		if (restricts(lfirst_oid(cell), role))
			return lfirst_oid(cell);
	}
	return InvalidOid;
}

static void __attribute__((noreturn)) refuse(Oid table, const char *remedy)
{
	ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("this would bypass the row-level security of table \"%s\"",
				   get_rel_name(table)),
			errhint("%s", remedy));
}

bool
must_insert_as_caller(Oid store)
{
	Oid fresh = get_relname_relid(tables[1], store);

	if (restricts(get_relname_relid(tables[0], store), GetUserId()))
		return true;
	if (restricts(fresh, GetUserId()))
		refuse(fresh, "Enable row-level security on table \"raw\" too.");
	return false;
}

static void
require_invoker(Oid store, const char *view, Oid restricting)
{
	Relation relation =
		try_relation_open(get_relname_relid(view, store), AccessShareLock);

	if (relation == NULL || relation->rd_rel->relkind != RELKIND_VIEW ||
		!RelationHasSecurityInvoker(relation))
		refuse(restricting,
			   psprintf("Set security_invoker on view \"%s\".", view));
	relation_close(relation, AccessShareLock);
}

static void
require_policies(Oid store, const char *table, Oid restricting)
{
	if (!restricts(get_relname_relid(table, store), GetUserId()))
		refuse(
			restricting,
			psprintf("Enable row-level security on table \"%s\" too.", table));
}

/* (store, view): true, or an error. */
SQL_FUNCTION(profile_store_may_read)
{
	Oid store = PG_GETARG_OID(0);
	Oid table;

	/* The inner side of a join asks again for each outer row. */
	if (fcinfo->flinfo->fn_extra != NULL)
		PG_RETURN_BOOL(true);

	table = restricting_table(store, GetUserId());
	if (OidIsValid(table))
	{
		require_invoker(store, text_to_cstring(PG_GETARG_TEXT_PP(1)), table);
		for (size_t i = 0; i < lengthof(tables); i++)
			require_policies(store, tables[i], table);
	}
	fcinfo->flinfo->fn_extra = fcinfo->flinfo;
	PG_RETURN_BOOL(true);
}

/*
 * (store, view, table): likewise, for a table that is derived from the others.
 */
SQL_FUNCTION(profile_store_may_read_table)
{
	Oid store = PG_GETARG_OID(0);
	const char *name = text_to_cstring(PG_GETARG_TEXT_PP(2));
	Oid table = get_relname_relid(name, store);

	if (!restricts(table, GetUserId()))
		table = restricting_table(store, GetUserId());
	if (OidIsValid(table))
	{
		require_invoker(store, text_to_cstring(PG_GETARG_TEXT_PP(1)), table);
		require_policies(store, name, table);
	}
	PG_RETURN_BOOL(true);
}

/* (store, role): true, or an error. */
SQL_FUNCTION(profile_store_may_change)
{
	Oid table = restricting_table(PG_GETARG_OID(0), PG_GETARG_OID(1));

	if (OidIsValid(table))
		refuse(table, "A role that policies restrict may only read, and insert "
					  "profiles that are not counters.");
	PG_RETURN_BOOL(true);
}
