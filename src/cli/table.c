/*
 * table.c
 *		Finds or creates the table, and fits an INSERT to its columns.
 *
 * Names are quoted by the server, and all values are parameters.
 */
#include "cli/table.h"

#include "mb/pg_wchar.h"

#define DATA_PARAMETER 1

/* The columns that an INSERT can set.  A domain counts as its base type. */
static const char columns_query[] =
	"SELECT attname, pg_catalog.quote_ident(attname), base::pg_catalog.text, "
	"       typcategory OPERATOR(pg_catalog.=) 'S', "
	"       base OPERATOR(pg_catalog.=) ANY "
	"           ('{pg_catalog.json, pg_catalog.jsonb}'::pg_catalog.regtype[]) "
	"FROM pg_catalog.pg_attribute "
	"JOIN pg_catalog.pg_type t ON t.oid OPERATOR(pg_catalog.=) atttypid, "
	"LATERAL (SELECT CASE WHEN typtype OPERATOR(pg_catalog.=) 'd' "
	"                THEN typbasetype ELSE atttypid END) AS b (base) "
	"WHERE attrelid OPERATOR(pg_catalog.=) $1::pg_catalog.regclass "
	"  AND attnum OPERATOR(pg_catalog.>) 0 AND NOT attisdropped "
	"  AND attgenerated OPERATOR(pg_catalog.=) '' "
	"  AND attidentity OPERATOR(pg_catalog.<>) 'a' "
	"ORDER BY attnum";

enum
{
	COLUMN_NAME,
	COLUMN_QUOTED,
	COLUMN_TYPE,
	COLUMN_IS_STRING,
	COLUMN_IS_JSON,
};

#define NO_COLUMN (-1)

/* The two lists of the INSERT, as they grow. */
typedef struct Insert
{
	Table *table;
	PGresult *columns;
	StringInfoData names;
	StringInfoData values;
} Insert;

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

	if (PQresultStatus(created) == PGRES_COMMAND_OK)
		pg_log_info("created table %s", table->name);
	else if (!table_exists(table)) /* else another client was faster */
		require(created, psprintf("could not create table %s", table->name));
	PQclear(created);
	pfree(sql);
}

static int
column_named(const Insert *insert, const char *name)
{
	for (int i = 0; i < PQntuples(insert->columns); i++)
	{
		if (strcmp(PQgetvalue(insert->columns, i, COLUMN_NAME), name) == 0)
			return i;
	}
	return NO_COLUMN;
}

/* A column of this name is ours to fill only if it has the right type. */
static int
column_for(const Insert *insert, const char *name, int property)
{
	int i = column_named(insert, name);

	if (i == NO_COLUMN || !get_boolean(insert->columns, i, property))
		return NO_COLUMN;
	return i;
}

static int
profile_column(const Insert *insert)
{
	const Table *table = insert->table;
	int column = NO_COLUMN;
	int count = 0;

	for (int i = 0; i < PQntuples(insert->columns); i++)
	{
		if (atooid(PQgetvalue(insert->columns, i, COLUMN_TYPE)) !=
			table->db->profile_type)
			continue;
		if (i == column_named(insert, "p"))
			return i;
		column = i;
		count++;
	}
	if (count == 1)
		return column;
	if (count == 0)
		pg_log_error("table %s has no column of type profile", table->name);
	else
		pg_log_error("table %s has %d columns of type profile, and none is "
					 "named \"p\"",
					 table->name, count);
	pg_log_error_hint("Name another table, or a view, with --table.");
	exit(EXIT_FAILURE);
}

/* Adds a column.  The caller then appends its value to insert->values. */
static void
add_column(Insert *insert, int column)
{
	const char *comma = insert->names.len > 0 ? ", " : "";

	appendStringInfo(&insert->names, "%s%s", comma,
					 PQgetvalue(insert->columns, column, COLUMN_QUOTED));
	appendStringInfoString(&insert->values, comma);
}

/* Left without a type, the parameter is read as the column's. */
static int
add_column_with(Insert *insert, int column, const char *text)
{
	int parameter = add_text(&insert->table->parameters, text);

	add_column(insert, column);
	appendStringInfo(&insert->values, "$%d", parameter);
	return parameter;
}

static void
add_tags_column(Insert *insert, int column, const Settings *tags)
{
	Parameters *parameters = &insert->table->parameters;

	add_column(insert, column);
	appendStringInfoString(&insert->values, "pg_catalog.jsonb_object(ARRAY[");
	for (int i = 0; i < tags->count; i++)
	{
		int key = add_text(parameters, tags->items[i].name);
		int value = add_text(parameters, tags->items[i].value);

		appendStringInfo(&insert->values, "%s$%d, $%d", i > 0 ? ", " : "", key,
						 value);
	}
	appendStringInfoString(&insert->values, "]::pg_catalog.text[])");
}

static void
add_columns(Insert *insert, const Settings *tags)
{
	int profile = profile_column(insert);
	int source = column_for(insert, "source", COLUMN_IS_STRING);
	int all_tags = column_for(insert, "tags", COLUMN_IS_JSON);

	add_column(insert, profile);
	appendStringInfoString(&insert->values, "p");
	if (all_tags != NO_COLUMN && tags->count > 0)
		add_tags_column(insert, all_tags, tags);

	for (int i = 0; i < tags->count; i++)
	{
		const Setting *tag = &tags->items[i];
		int column = column_named(insert, tag->name);

		/* A tag that is safe in "tags" displaces nothing. */
		if (all_tags != NO_COLUMN &&
			(column == NO_COLUMN || column == profile || column == all_tags ||
			 column == source))
			continue;
		if (column == NO_COLUMN || column == profile)
		{
			pg_log_error("table %s has no column for tag \"%s\"",
						 insert->table->name, tag->name);
			pg_log_error_hint("Add a column of that name, or a column "
							  "\"tags\" of type jsonb.");
			exit(EXIT_FAILURE);
		}
		add_column_with(insert, column, tag->value);
		if (column == source)
			source = NO_COLUMN;
	}
	if (source != NO_COLUMN)
		insert->table->source_parameter = add_column_with(insert, source, "");
}

Table *
table_open(Database *db, const Options *options, const char *format)
{
	Table *table = pg_malloc0(sizeof(Table));
	Insert insert = {.table = table};
	char *context;

	table->db = db;
	table->name = quote_name(db, options->table);
	if (!table_exists(table))
		create_table(table);

	context = psprintf("could not insert into table %s", table->name);
	insert.columns =
		require(execute_with(db, columns_query, table->name), context);
	initStringInfo(&insert.names);
	initStringInfo(&insert.values);
	add_bytes(&table->parameters, NULL, 0);
	add_text(&table->parameters, format);
	add_columns(&insert, &options->tags);
	table->insert = psprintf(
		"WITH parsed (p) AS "
		"(SELECT %s.profile_parse($1::pg_catalog.bytea, $2::pg_catalog.text)), "
		"stored AS (INSERT INTO %s (%s) "
		"SELECT %s FROM parsed WHERE p IS NOT NULL) "
		"SELECT p IS NOT NULL FROM parsed",
		db->schema, table->name, insert.names.data, insert.values.data);

	/*
	 * Without data this inserts nothing, but a missing privilege or a tag that
	 * does not fit its column shows now, and once.
	 */
	PQclear(require(execute(db, table->insert, &table->parameters), context));

	PQclear(insert.columns);
	pfree(insert.names.data);
	pfree(insert.values.data);
	pfree(context);
	return table;
}

/* A file's name is any bytes, and must not keep the file out. */
static char *
as_utf8(const char *name)
{
	int left = strlen(name);
	StringInfoData text;

	initStringInfo(&text);
	while (left > 0)
	{
		int length = pg_encoding_verifymbstr(PG_UTF8, name, left);

		appendBinaryStringInfo(&text, name, length);
		if (length < left)
			appendStringInfo(&text, "\\x%02x", (unsigned char) name[length++]);
		name += length;
		left -= length;
	}
	return text.data;
}

Outcome
table_store(Table *table, const char *source, const char *bytes, int length)
{
	Parameters *parameters = &table->parameters;
	char *source_text = as_utf8(source);
	Outcome outcome = OUTCOME_FAILED;
	PGresult *result;

	parameters->values[DATA_PARAMETER - 1] = bytes;
	parameters->lengths[DATA_PARAMETER - 1] = length;
	if (table->source_parameter)
		parameters->values[table->source_parameter - 1] = source_text;
	result = execute(table->db, table->insert, parameters);
	if (succeeded(result, source))
		outcome =
			get_boolean(result, 0, 0) ? OUTCOME_STORED : OUTCOME_NO_PROFILE;
	PQclear(result);
	pfree(source_text);
	return outcome;
}
