/*
 * database.h
 *		The connection, and the extension at its other end.
 *
 * Text goes both ways as UTF-8, which is what the formats are in.
 *
 * The user's search_path stays in force, for their query, their table's name
 * and its triggers.  It need not lead to the extension, and other roles may
 * create objects on it.  So in the SQL that we write:
 *
 * - Every function, operator, type and catalog has its schema.  IN, NULLIF,
 *   BETWEEN, LIKE and CASE x WHEN are out: they look for an operator by name.
 * - Arguments of the extension's functions have exactly the declared types.
 *   Its schema is often public, where another role's overload might fit better.
 */
#ifndef PGPROFILE_COMMON_DATABASE_H
#define PGPROFILE_COMMON_DATABASE_H

#include "pgprofile/common/cli.h"

#include "fe_utils/simple_list.h"

typedef struct Database
{
	PGconn *conn;
	const char *schema; /* the extension's, quoted */
	Oid profile_type;
	bool is_1_0; /* the extension has not been updated in this database */

	/* What the server's notices are about, and those that it has sent. */
	char *subject;
	SimpleStringList notices;
} Database;

/* The parameters of a statement.  Zeroed, it has none. */
typedef struct Parameters
{
	int count;
	const char **values;
	int *lengths;
	int *formats;
} Parameters;

/* Both return the parameter's number, as in $1.  NULL is SQL's NULL. */
extern int add_text(Parameters *parameters, const char *text);
extern int add_bytes(Parameters *parameters, const char *bytes, int length);

/* Exits unless it can connect, and find the extension or create it if asked. */
extern Database *database_open(const Options *options, bool create_extension);

#define UPDATE_HINT "Have a superuser run ALTER EXTENSION profile UPDATE."

/* Exits, naming the feature, if the extension is still at 1.0. */
extern void database_require_1_1(const Database *db, const char *feature);

/*
 * From now on, the server's notices are logged under this name, and only once
 * each, however often the same input is read.
 */
extern void database_set_subject(Database *db, const char *subject);

/* Connects again if the connection has ended while it was idle. */
extern void database_revive(Database *db);

/*
 * Runs a statement.  Its values come back in binary, which for text is the
 * text itself.
 */
extern PGresult *execute(Database *db, const char *sql,
						 const Parameters *parameters);

/* The same with one parameter or none. */
extern PGresult *execute_with(Database *db, const char *sql, const char *text);

/* Logs "<context>: <error>", with detail and hint, unless there is no error. */
extern bool succeeded(const PGresult *result, const char *context);

/* Exits where succeeded() would return false, and else returns the result. */
extern PGresult *require(PGresult *result, const char *context);

static inline bool
get_boolean(const PGresult *result, int row, int column)
{
	return *PQgetvalue(result, row, column) != 0;
}

/* For numbers that the statement has cast to text. */
static inline long
get_count(const PGresult *result, int row, int column)
{
	return strtol(PQgetvalue(result, row, column), NULL, 10);
}

static inline double
get_number(const PGresult *result, int row, int column)
{
	return strtod(PQgetvalue(result, row, column), NULL);
}

#endif
