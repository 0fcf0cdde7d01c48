/*
 * export.c
 *		pgprofile export: the profiles of a query into a file.
 *
 * The query becomes part of a statement that merges its rows and writes the
 * format, so that only the finished file crosses the network.
 */
#include "pgprofile/commands/export.h"

#include "fe_utils/psqlscan.h"
#include "mb/pg_wchar.h"

#include "pgprofile/commands/output.h"

#define MAX_SIDES 2

/* The query's columns, under names of our own: c0, c1 and so on. */
typedef struct Columns
{
	StringInfoData names;
	int sides[MAX_SIDES]; /* those of type profile */
	int side_count;
} Columns;

/*
 * The query is described alone, so that an error points into the user's text.
 */
static Columns
describe_query(Database *db, const char *query)
{
	PGresult *result = PQprepare(db->conn, "", query, 0, NULL);
	Columns columns = {0};

	if (PQresultStatus(result) != PGRES_COMMAND_OK)
		pg_fatal("query failed: %s", PQerrorMessage(db->conn));
	PQclear(result);
	result = require(PQdescribePrepared(db->conn, ""), "query failed");
	if (PQnparams(result) > 0)
		pg_fatal("the query has parameters, and there are no values for them");

	initStringInfo(&columns.names);
	for (int i = 0; i < PQnfields(result); i++)
	{
		appendStringInfo(&columns.names, "%sc%d", i > 0 ? ", " : "", i);
		if (PQftype(result, i) != db->profile_type)
			continue;
		if (columns.side_count < MAX_SIDES)
			columns.sides[columns.side_count] = i;
		columns.side_count++;
	}
	PQclear(result);
	if (columns.side_count == 0 || columns.side_count > MAX_SIDES)
	{
		pg_log_error("the query has %d columns of type profile",
					 columns.side_count);
		pg_log_error_hint("Select one, or two for a diff.");
		exit(EXIT_FAILURE);
	}
	return columns;
}

/* A comment may follow the semicolon, so it takes psql's lexer to find it. */
static char *
without_semicolon(const Database *db, const char *query)
{
	static const PsqlScanCallbacks no_variables = {0};
	const char *standard =
		PQparameterStatus(db->conn, "standard_conforming_strings");
	PsqlScanState scanner = psql_scan_create(&no_variables);
	PQExpBufferData statement;
	promptStatus_t ignored;

	initPQExpBuffer(&statement);
	psql_scan_setup(scanner, query, strlen(query), PG_UTF8,
					standard == NULL || strcmp(standard, "on") == 0);
	if (psql_scan(scanner, &statement, &ignored) == PSCAN_SEMICOLON)
		statement.data[statement.len - 1] = '\0';
	psql_scan_destroy(scanner);
	return statement.data;
}

/*
 * A lone profile is not merged, since it would lose its timeline.  Aggregates
 * give both in one pass, because setting the rows aside would flatten each thin
 * one.  The column may be of a domain, hence the cast.
 */
static char *
side_profile(const Database *db, int column)
{
	char *value = psprintf("c%d::%s.profile", column, db->schema);
	char *side =
		psprintf("CASE WHEN pg_catalog.count(c%d) OPERATOR(pg_catalog.=) 1 "
				 "THEN %s.profile_any_value(%s) ELSE %s.profile_merge(%s) END",
				 column, db->schema, value, db->schema, value);

	pfree(value);
	return side;
}

/* The statement's only row. */
enum
{
	RESULT_CONTENT,
	RESULT_ROWS,
	RESULT_PROFILES, /* and one more for a second side */
};

static char *
build_statement(const Database *db, const Output *output, const char *query,
				const Columns *columns, Parameters *parameters)
{
	StringInfoData profiles;
	StringInfoData counts;

	initStringInfo(&profiles);
	initStringInfo(&counts);
	for (int i = 0; i < columns->side_count; i++)
	{
		appendStringInfo(&profiles, "%s%s", i > 0 ? ", " : "",
						 side_profile(db, columns->sides[i]));
		appendStringInfo(&counts, ", pg_catalog.count(c%d)::pg_catalog.text",
						 columns->sides[i]);
	}
	return psprintf("WITH exported (%s) AS (%s\n) "
					"SELECT %s, pg_catalog.count(*)::pg_catalog.text%s "
					"FROM exported",
					columns->names.data, without_semicolon(db, query),
					output_call(output, db, profiles.data,
								columns->side_count == MAX_SIDES, parameters),
					counts.data);
}

int
export_command(const Options *options)
{
	const char *query = options->operands[0];
	Parameters parameters = {0};
	Output *output;
	Database *db;
	Columns columns;
	PGresult *result;

	if (query == NULL)
		usage_error("export needs a query");
	if (options->operands[1])
		usage_error("export takes one query: put quotes around it");
	if (options->output == NULL)
		usage_error("export needs -o FILE");
	output = output_open(options);
	db = database_open(options, false);
	columns = describe_query(db, query);
	result =
		execute(db, build_statement(db, output, query, &columns, &parameters),
				&parameters);
	require(result, "could not export");

	if (get_count(result, 0, RESULT_ROWS) == 0)
		pg_fatal("the query returned no rows");
	if (PQgetisnull(result, 0, RESULT_CONTENT))
		pg_fatal("the query returned no profile, only NULL");
	for (int i = 0; i < columns.side_count; i++)
	{
		long count = get_count(result, 0, RESULT_PROFILES + i);
		const char *side = "";

		if (columns.side_count == MAX_SIDES)
			side = i == 0 ? " before" : " after";
		if (count == 0)
			pg_log_warning("the profile%s is NULL, and is drawn as empty",
						   side);
		else if (count > 1)
			pg_log_info("merged %ld profiles%s", count, side);
	}
	output_write(output, result);
	PQclear(result);
	PQfinish(db->conn);
	return EXIT_SUCCESS;
}
