/*
 * table.c
 *		Finds or creates the table or store, and sorts out its columns.
 *
 * Names are quoted by the server, and all values are parameters.
 */
#include "pgprofile/commands/table.h"

#include "pgprofile/common/store.h"

/* A domain counts as its base type.  An identity is never a tag. */
static const char columns_query[] =
	"SELECT attname, pg_catalog.quote_ident(attname), base::pg_catalog.text, "
	"       typcategory OPERATOR(pg_catalog.=) 'S', "
	"       base OPERATOR(pg_catalog.=) ANY "
	"           ('{pg_catalog.json, pg_catalog.jsonb}'::pg_catalog.regtype[]), "
	"       attgenerated OPERATOR(pg_catalog.<>) '' "
	"FROM pg_catalog.pg_attribute "
	"JOIN pg_catalog.pg_type t ON t.oid OPERATOR(pg_catalog.=) atttypid, "
	"LATERAL (SELECT CASE WHEN typtype OPERATOR(pg_catalog.=) 'd' "
	"                THEN typbasetype ELSE atttypid END) AS b (base) "
	"WHERE attrelid OPERATOR(pg_catalog.=) $1::pg_catalog.regclass "
	"  AND attnum OPERATOR(pg_catalog.>) 0 AND NOT attisdropped "
	"  AND attidentity OPERATOR(pg_catalog.<>) 'a' "
	"ORDER BY attnum";

enum
{
	COLUMN_NAME,
	COLUMN_QUOTED,
	COLUMN_TYPE,
	COLUMN_IS_STRING,
	COLUMN_IS_JSON,
	COLUMN_IS_GENERATED,
};

static const char *
quote_name(Database *db, const char *name)
{
	PGresult *quoted = execute_with(
		db,
		"SELECT pg_catalog.string_agg(pg_catalog.quote_ident(part), '.' "
		"                             ORDER BY n) "
		"FROM pg_catalog.unnest(pg_catalog.parse_ident($1)) "
		"     WITH ORDINALITY u(part, n)",
		name);

	if (!succeeded(quoted, "invalid table name"))
	{
		pg_log_error_hint("Write it as in SQL, with double quotes around a "
						  "part that needs them.");
		exit(EXIT_FAILURE);
	}
	name = pg_strdup(PQgetvalue(quoted, 0, 0));
	PQclear(quoted);
	return name;
}

static bool
table_exists(const Table *table)
{
	PGresult *found = require(
		execute_with(table->db, "SELECT pg_catalog.to_regclass($1) IS NOT NULL",
					 table->name),
		"could not look for the table");
	bool exists = get_boolean(found, 0, 0);

	PQclear(found);
	return exists;
}

static void
create_table(const Table *table)
{
	char *sql = psprintf("CREATE TABLE %s ("
						 "id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "
						 "loaded_at pg_catalog.timestamptz NOT NULL "
						 "    DEFAULT pg_catalog.now(), "
						 "source pg_catalog.text, "
						 "tags pg_catalog.jsonb NOT NULL DEFAULT '{}', "
						 "p %s.profile NOT NULL)",
						 table->name, table->db->schema);
	PGresult *created = execute_with(table->db, sql, NULL);

	if (created)
		pg_log_info("created table %s", table->name);
	else if (!table_exists(table)) /* else another client was faster */
		require(created, psprintf("could not create table %s", table->name));
	PQclear(created);
	pfree(sql);
}

/* As for profile_create_store(), the name is a schema's, and is not parsed. */
static const char *
store_view(Database *db, const char *store)
{
	char *schema = PQescapeIdentifier(db->conn, store, strlen(store));
	char *view;

	if (schema == NULL)
		pg_fatal("invalid store name: %s", PQerrorMessage(db->conn));
	view = psprintf("%s.profiles", schema);
	PQfreemem(schema);
	return quote_name(db, view);
}

static void
read_columns(Table *table, Purpose purpose)
{
	PGresult *found =
		require(execute_with(table->db, columns_query, table->name),
				"could not read the table's columns");

	table->columns = pg_malloc(PQntuples(found) * sizeof(Column));
	for (int i = 0; i < PQntuples(found); i++)
	{
		if (purpose == FOR_WRITING &&
			get_boolean(found, i, COLUMN_IS_GENERATED))
			continue;
		table->columns[table->column_count++] = (Column){
			.name = pg_strdup(PQgetvalue(found, i, COLUMN_NAME)),
			.quoted = pg_strdup(PQgetvalue(found, i, COLUMN_QUOTED)),
			.type = atooid(PQgetvalue(found, i, COLUMN_TYPE)),
			.is_string = get_boolean(found, i, COLUMN_IS_STRING),
			.is_json = get_boolean(found, i, COLUMN_IS_JSON),
			.is_generated = get_boolean(found, i, COLUMN_IS_GENERATED)};
	}
	PQclear(found);
}

static const Column *
column_named(const Table *table, const char *name)
{
	for (int i = 0; i < table->column_count; i++)
	{
		if (strcmp(table->columns[i].name, name) == 0)
			return &table->columns[i];
	}
	return NULL;
}

/* A generated column, such as a subsample, does not count. */
static const Column *
profile_column(const Table *table)
{
	const Column *found = NULL;
	int count = 0;

	for (int i = 0; i < table->column_count; i++)
	{
		const Column *column = &table->columns[i];

		if (column->type != table->db->profile_type || column->is_generated)
			continue;
		if (strcmp(column->name, "p") == 0)
			return column;
		found = column;
		count++;
	}
	if (count == 1)
		return found;
	if (count == 0)
		pg_log_error("table %s has no column of type profile", table->name);
	else
		pg_log_error("table %s has %d columns of type profile, and none is "
					 "named \"p\"",
					 table->name, count);
	pg_log_error_hint("Name another table, or a view, with --table.");
	exit(EXIT_FAILURE);
}

void
require_store(Database *db, const char *name, Purpose purpose)
{
	bool created = false;

	if (!store_open(db, name, (Patience){0},
					purpose == FOR_WRITING ? &created : NULL))
	{
		log_failure(&db->failure, NULL);
		exit(EXIT_FAILURE);
	}
	if (purpose == FOR_WRITING && db->has_coordinator)
		pg_fatal("\"%s\" is a coordinator; write to one of its shards", name);
	if (created)
		pg_log_info("created store \"%s\"", name);
}

static void
open_store(Table *table, Purpose purpose)
{
	require_store(table->db, table->store, purpose);
	table->name = store_view(table->db, table->store);
}

static void
open_table(Table *table, const char *name, Purpose purpose)
{
	table->name = quote_name(table->db, name);
	if (table_exists(table))
		return;
	if (purpose == FOR_READING)
		pg_fatal("there is no table %s", table->name);
	create_table(table);
}

Table *
table_open(Database *db, const Options *options, Purpose purpose)
{
	Table *table = pg_malloc0(sizeof(Table));
	const Column *source;
	const Column *tags;

	table->db = db;
	table->store = options->store;
	if (table->store)
		open_store(table, purpose);
	else
		open_table(table, options->table ? options->table : "profiles",
				   purpose);
	read_columns(table, purpose);

	/* These columns are used only if they have the right type. */
	source = column_named(table, "source");
	tags = column_named(table, "tags");
	table->source = source && source->is_string ? source : NULL;
	table->tags = tags && tags->is_json ? tags : NULL;
	table->at = column_named(table, "at");
	table->profile = profile_column(table);
	return table;
}

const Column *
table_tag_column(const Table *table, const char *key)
{
	const Column *column = column_named(table, key);

	if (table->store)
		return strcmp(key, "service") == 0 || strcmp(key, "kind") == 0 ? column
																	   : NULL;

	/* If the table has "tags", a tag never overwrites a column that we fill. */
	if (table->tags && (column == NULL || column == table->profile ||
						column == table->tags || column == table->source))
		return NULL;
	if (column == NULL || column == table->profile)
	{
		pg_log_error("table %s has no column for tag \"%s\"", table->name, key);
		pg_log_error_hint("Add a column of that name, or a column \"tags\" of "
						  "type jsonb.");
		exit(EXIT_FAILURE);
	}
	return column;
}
