/*
 * database.c
 *		A connection, and the extension at its other end.
 */
#include "pgprofile/common/database.h"

#include <poll.h>
#include <unistd.h>

#include "common/string.h"

#include "pgprofile/common/flush.h"
#include "pgprofile/common/straggler.h"

#define POLL_MILLISECONDS 100
#define CREATE_SECONDS 60

#define CREATE_HINT                                                            \
	"With the extension installed on the server, have a superuser run "        \
	"CREATE EXTENSION profile in that database."

#define UPDATE_HINT                                                            \
	"Have a superuser run ALTER EXTENSION profile UPDATE, or use the "         \
	"pgprofile of the database's version."

static const char extension_query[] =
	"SELECT extnamespace::pg_catalog.regnamespace, t.oid, extversion "
	"FROM pg_catalog.pg_extension, pg_catalog.pg_type t "
	"WHERE extname OPERATOR(pg_catalog.=) 'profile' "
	"  AND typname OPERATOR(pg_catalog.=) 'profile' "
	"  AND typnamespace OPERATOR(pg_catalog.=) extnamespace";

enum
{
	EXTENSION_SCHEMA,
	EXTENSION_TYPE,
	EXTENSION_VERSION,
};

static char *password;

Report
report_of(const PGresult *result)
{
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

	return (Report){.message = message ? message : PQresultErrorMessage(result),
					.sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE),
					.detail =
						PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL),
					.hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT),
					.context = PQresultErrorField(result, PG_DIAG_CONTEXT)};
}

static const char *
copy_text(const char *text)
{
	return text ? pg_strdup(text) : NULL;
}

Report
report_copy(Report report)
{
	return (Report){copy_text(report.message), copy_text(report.sqlstate),
					copy_text(report.detail), copy_text(report.hint),
					copy_text(report.context)};
}

void
report_free(Report copy)
{
	pg_free((char *) copy.message);
	pg_free((char *) copy.sqlstate);
	pg_free((char *) copy.detail);
	pg_free((char *) copy.hint);
	pg_free((char *) copy.context);
}

bool
database_fail(Database *db, Report failure)
{
	Report earlier = db->failure;

	db->failure = report_copy(failure);
	report_free(earlier);
	return false;
}

bool
database_fail_as(Database *db, Report failure, const char *format, ...)
{
	char message[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	failure.message = message;
	return database_fail(db, failure);
}

void
database_close(Database *db)
{
	PQfinish(db->conn);
	db->conn = NULL;
	db->has_prepared = false;
}

void
database_free(Database *db)
{
	database_close(db);
	if (db->has_straggler)
		close(db->straggler);
	db->has_straggler = false;
	database_fail(db, (Report){0});
	pg_free(db->schema);
	db->schema = NULL;
}

/* Closes a connection whose backend is still busy. */
static void
give_up(Database *db)
{
	db->straggler = dup(PQsocket(db->conn));
	db->has_straggler = db->straggler >= 0;
	database_close(db);
	if (db->has_straggler)
		straggler_watch(db->straggler);
}

static bool
outwait_straggler(Database *db, int seconds)
{
	if (db->has_straggler && straggler_has_exited(db->straggler, seconds))
	{
		close(db->straggler);
		db->has_straggler = false;
	}
	return !db->has_straggler;
}

bool
database_has_straggler(Database *db)
{
	return !outwait_straggler(db, 0);
}

bool
database_await(Database *db, const Patience *patience, double began)
{
	int unsent;

	while ((unsent = flush_steadily(db->conn)) > 0 || PQisBusy(db->conn))
	{
		struct pollfd server = {PQsocket(db->conn),
								POLLIN | (unsent > 0 ? POLLOUT : 0)};
		bool is_ready = poll(&server, 1, POLL_MILLISECONDS) > 0;

		if (is_ready && !PQconsumeInput(db->conn))
			break;
		if (patience->seconds > 0 && steady_time() > began + patience->seconds)
		{
			give_up(db);
			return database_fail_as(
				db, (Report){.sqlstate = STATE_NO_ANSWER},
				"the database has not answered in %g seconds",
				patience->seconds);
		}
		if (!is_ready && patience->is_abandoned &&
			patience->is_abandoned(patience->argument))
		{
			give_up(db);
			return database_fail(
				db, (Report){"the statement was abandoned", STATE_ABANDONED});
		}
	}
	return true;
}

/*
 * The last result of what has been sent, or NULL after any error.  A commit can
 * fail after its statement's result has arrived, so all are read.
 */
static PGresult *
read_results(Database *db, const Patience *patience)
{
	double began = steady_time();
	PGresult *last = NULL;

	for (;;)
	{
		PGresult *next;

		if (!database_await(db, patience, began))
		{
			PQclear(last);
			return NULL;
		}
		next = PQgetResult(db->conn);
		if (next == NULL)
			break;
		if (last && has_failed(last))
			PQclear(next);
		else
		{
			PQclear(last);
			last = next;
		}
	}
	if (!has_failed(last))
		return last;
	database_fail(db,
				  last ? report_of(last) : (Report){PQerrorMessage(db->conn)});
	PQclear(last);
	if (PQstatus(db->conn) != CONNECTION_OK)
		database_close(db);
	return NULL;
}

PGresult *
database_run(Database *db, const Statement *statement)
{
	const Parameters *p = &statement->parameters;

	if (db->conn == NULL)
	{
		database_fail(db, (Report){"the connection to the database has ended",
								   STATE_NO_CONNECTION});
		return NULL;
	}
	PQsendQueryParams(db->conn, statement->sql, p->count, NULL, p->values,
					  p->lengths, p->formats, statement->binary_result);
	return read_results(db, &statement->patience);
}

void
database_ask_password(void)
{
	password = simple_prompt("Password: ", false);
}

/* A connection string in dbname overrides the values that come before it. */
static const char *const keywords[] = {"connect_timeout",
									   "host",
									   "port",
									   "user",
									   "password",
									   "fallback_application_name",
									   "target_session_attrs",
									   "dbname",
									   "client_encoding",
									   NULL};

typedef struct Values
{
	char seconds[16];
	const char *list[lengthof(keywords)];
} Values;

static const char *const *
connection_values(const Database *db, Values *values)
{
	const ConnParams *address = db->address;
	bool chooses_host = db->needs_writes && !getenv("PGTARGETSESSIONATTRS");

	*values = (Values){.list = {values->seconds, address->pghost,
								address->pgport, address->pguser, password,
								"pgprofile", chooses_host ? "read-write" : NULL,
								address->dbname, "UTF8"}};
	if (db->connect_seconds > 0)
		snprintf(values->seconds, sizeof(values->seconds), "%d",
				 db->connect_seconds);
	return values->list;
}

/*
 * libpq gives the SQLSTATE of a failed connection only in its message, and only
 * if asked to beforehand.  So we ask, and have it connect again.
 */
bool
database_rejects_login(const Database *db)
{
	/* No such role or rule, a wrong password, no database, no privilege. */
	static const char *const states[] = {":  28000\n", ":  28P01\n",
										 ":  3D000\n", ":  42501\n"};
	Values values;
	const char *const *list = connection_values(db, &values);
	PGconn *conn;
	bool rejects;

	if (db->lacks_password ||
		PQpingParams(keywords, list, true) == PQPING_NO_ATTEMPT)
		return true;
	conn = PQconnectdbParams(keywords, list, true);
	PQsetErrorVerbosity(conn, PQERRORS_SQLSTATE);
	PQreset(conn);
	rejects = false;
	for (size_t i = 0; i < lengthof(states); i++)
		rejects |= strstr(PQerrorMessage(conn), states[i]) != NULL;
	PQfinish(conn);
	return rejects;
}

static bool
open_connection(Database *db)
{
	Values values;

	db->conn =
		PQconnectdbParams(keywords, connection_values(db, &values), true);
	db->lacks_password = PQconnectionNeedsPassword(db->conn);
	if (PQstatus(db->conn) != CONNECTION_OK ||
		PQsetnonblocking(db->conn, db->connect_seconds > 0) != 0)
		return database_fail(
			db, (Report){PQerrorMessage(db->conn), STATE_NO_CONNECTION});
	PQsetNoticeReceiver(db->conn, db->receive_notice, db);
	return true;
}

/* A row, or none if the extension is missing.  NULL after an error. */
static PGresult *
find_extension(Database *db)
{
	return database_run(
		db, &(Statement){extension_query, .patience = {db->connect_seconds}});
}

/* As find_extension(), but a missing extension is an error. */
static PGresult *
create_extension(Database *db, bool *created)
{
	PGresult *result = database_run(
		db,
		&(Statement){"CREATE EXTENSION profile",
					 .patience = {db->connect_seconds ? CREATE_SECONDS : 0}});
	PGresult *found;

	*created = result != NULL;
	PQclear(result);

	/* The failure does not matter if another client has just created it. */
	found = db->conn ? find_extension(db) : NULL;
	if (*created || PQntuples(found) > 0)
		return found;
	PQclear(found);
	database_fail_as(db,
					 (Report){.sqlstate = db->failure.sqlstate,
							  .detail = db->failure.detail,
							  .hint = CREATE_HINT},
					 "could not create the extension \"profile\": %s",
					 db->failure.message);
	return NULL;
}

static bool
accept_extension(Database *db, const PGresult *found)
{
	const char *version;

	if (PQntuples(found) == 0)
		return database_fail_as(
			db, (Report){.hint = CREATE_HINT},
			"database \"%s\" does not have the extension \"profile\"",
			PQdb(db->conn));
	version = PQgetvalue(found, 0, EXTENSION_VERSION);
	if (strcmp(version, PGPROFILE_VERSION) != 0)
		return database_fail_as(
			db, (Report){.sqlstate = STATE_OTHER_VERSION, .hint = UPDATE_HINT},
			"database \"%s\" has version %s of the extension \"profile\", and "
			"this pgprofile needs version %s",
			PQdb(db->conn), version, PGPROFILE_VERSION);
	pg_free(db->schema);
	db->schema = pg_strdup(PQgetvalue(found, 0, EXTENSION_SCHEMA));
	db->profile_type = atooid(PQgetvalue(found, 0, EXTENSION_TYPE));
	return true;
}

static bool
require_extension(Database *db, bool *created)
{
	PGresult *found = find_extension(db);
	bool is_accepted;

	if (found && PQntuples(found) == 0 && created)
	{
		PQclear(found);
		found = create_extension(db, created);
	}
	is_accepted = found && accept_extension(db, found);
	PQclear(found);
	return is_accepted;
}

static bool
apply_settings(Database *db)
{
	PGresult *result;

	if (db->settings == NULL)
		return true;
	PQsendQuery(db->conn, db->settings);
	result = read_results(db, &(Patience){db->connect_seconds});
	PQclear(result);
	return result != NULL;
}

/* An idle connection has nothing to read, unless the server is closing it. */
static bool
is_connected(const Database *db)
{
	struct pollfd server = {PQsocket(db->conn), POLLIN};

	while (PQstatus(db->conn) == CONNECTION_OK && poll(&server, 1, 0) > 0)
	{
		if (!PQconsumeInput(db->conn))
			return false;
	}
	return PQstatus(db->conn) == CONNECTION_OK;
}

bool
database_connect(Database *db, bool *created)
{
	if (created)
		*created = false;
	if (is_connected(db))
		return true;
	database_close(db);
	if (!outwait_straggler(db, db->connect_seconds))
		return database_fail(
			db,
			(Report){
				"an earlier statement has not ended", STATE_NO_ANSWER,
				.hint =
					"Its commit may be waiting for a synchronous standby."});

	/*
	 * Apply the settings last, so that a new extension is created in the schema
	 * that the role's own search_path selects.
	 */
	if (open_connection(db) && require_extension(db, created) &&
		apply_settings(db))
		return true;
	database_close(db);
	return false;
}
