/*
 * database.c
 *		The connection, and the extension at its other end.
 */
#include "pgprofile/common/database.h"

#include "pgprofile/common/process.h"

#define TEXT_FORMAT 0
#define BINARY_FORMAT 1

static const char extension_query[] =
	"SELECT extnamespace::pg_catalog.regnamespace::pg_catalog.text, "
	"       t.oid::pg_catalog.text, extversion OPERATOR(pg_catalog.=) '1.0' "
	"FROM pg_catalog.pg_extension, pg_catalog.pg_type t "
	"WHERE extname OPERATOR(pg_catalog.=) 'profile' "
	"  AND typname OPERATOR(pg_catalog.=) 'profile' "
	"  AND typnamespace OPERATOR(pg_catalog.=) extnamespace";

static int
add_parameter(Parameters *p, const char *value, int length, int format)
{
	int i = p->count++;

	p->values = pg_realloc(p->values, p->count * sizeof(char *));
	p->lengths = pg_realloc(p->lengths, p->count * sizeof(int));
	p->formats = pg_realloc(p->formats, p->count * sizeof(int));
	p->values[i] = value;
	p->lengths[i] = length;
	p->formats[i] = format;
	return p->count;
}

int
add_text(Parameters *parameters, const char *text)
{
	return add_parameter(parameters, text, 0, TEXT_FORMAT);
}

int
add_bytes(Parameters *parameters, const char *bytes, int length)
{
	return add_parameter(parameters, bytes, length, BINARY_FORMAT);
}

PGresult *
execute(Database *db, const char *sql, const Parameters *parameters)
{
	PGresult *result =
		PQexecParams(db->conn, sql, parameters->count, NULL, parameters->values,
					 parameters->lengths, parameters->formats, BINARY_FORMAT);

	/* Without a result, the connection has the message. */
	return result ? result : PQmakeEmptyPGresult(db->conn, PGRES_FATAL_ERROR);
}

PGresult *
execute_with(Database *db, const char *sql, const char *text)
{
	return execute(db, sql,
				   &(Parameters){.count = text != NULL, .values = &text});
}

/* Logs an error or a notice of the server's.  The context may be NULL. */
static void
log_report(enum pg_log_level level, const PGresult *report, const char *context)
{
	const char *message = PQresultErrorField(report, PG_DIAG_MESSAGE_PRIMARY);
	const char *detail = PQresultErrorField(report, PG_DIAG_MESSAGE_DETAIL);
	const char *place = PQresultErrorField(report, PG_DIAG_CONTEXT);
	const char *hint = PQresultErrorField(report, PG_DIAG_MESSAGE_HINT);

	pg_log_generic(level, PG_LOG_PRIMARY, "%s%s%s", context ? context : "",
				   context ? ": " : "",
				   message ? message : PQresultErrorMessage(report));
	if (detail)
		pg_log_generic(level, PG_LOG_DETAIL, "%s", detail);
	if (place && level == PG_LOG_ERROR)
		pg_log_generic(level, PG_LOG_DETAIL, "Context: %s", place);
	if (hint)
		pg_log_generic(level, PG_LOG_HINT, "%s", hint);
}

bool
succeeded(const PGresult *result, const char *context)
{
	if (PQresultStatus(result) != PGRES_FATAL_ERROR)
		return true;
	log_report(PG_LOG_ERROR, result, context);
	return false;
}

PGresult *
require(PGresult *result, const char *context)
{
	if (!succeeded(result, context))
		exit(EXIT_FAILURE);
	return result;
}

/* A notice says what was left out or assumed, so --quiet must not hide it. */
static void
receive_notice(void *argument, const PGresult *notice)
{
	Database *db = argument;

	if (db->subject)
	{
		if (simple_string_list_member(&db->notices,
									  PQresultErrorMessage(notice)))
			return;
		simple_string_list_append(&db->notices, PQresultErrorMessage(notice));
	}
	log_report(PG_LOG_WARNING, notice, db->subject);
}

void
database_set_subject(Database *db, const char *subject)
{
	pg_free(db->subject);
	db->subject = pg_strdup(subject);
	simple_string_list_destroy(&db->notices);
	db->notices = (SimpleStringList){0};
}

static void
begin_session(Database *db)
{
	cancel_on_signal(db->conn);

	/* connectDatabase() has emptied the path, as maintenance tools want. */
	PQclear(PQexec(db->conn, "RESET search_path; SET client_encoding = UTF8"));
}

static bool
find_extension(Database *db)
{
	PGresult *found = require(execute_with(db, extension_query, NULL),
							  "could not look for the extension");

	if (PQntuples(found) > 0)
	{
		db->schema = pg_strdup(PQgetvalue(found, 0, 0));
		db->profile_type = atooid(PQgetvalue(found, 0, 1));
		db->is_1_0 = get_boolean(found, 0, 2);
	}
	PQclear(found);
	return db->schema != NULL;
}

Database *
database_open(const Options *options, bool create_extension)
{
	Database *db = pg_malloc0(sizeof(Database));

	db->conn =
		connectDatabase(&options->connection, "pgprofile", false, false, false);
	PQsetNoticeReceiver(db->conn, receive_notice, db);
	begin_session(db);
	if (find_extension(db))
		return db;

	if (create_extension)
	{
		PGresult *created = execute_with(db, "CREATE EXTENSION profile", NULL);

		/* If that failed because another client was faster, all is well. */
		if (find_extension(db))
		{
			if (PQresultStatus(created) == PGRES_COMMAND_OK)
				pg_log_info("created extension \"profile\"");
			PQclear(created);
			return db;
		}
		succeeded(created, "could not create the extension");
	}
	else
		pg_log_error("database \"%s\" does not have the extension \"profile\"",
					 PQdb(db->conn));
	pg_log_error_hint("With the extension installed on the server, have a "
					  "superuser run CREATE EXTENSION profile in database "
					  "\"%s\".",
					  PQdb(db->conn));
	exit(EXIT_FAILURE);
}

void
database_require_1_1(const Database *db, const char *feature)
{
	if (!db->is_1_0)
		return;
	pg_log_error(
		"%s needs version 1.1 of the extension, and database \"%s\" has 1.0",
		feature, PQdb(db->conn));
	pg_log_error_hint(UPDATE_HINT);
	exit(EXIT_FAILURE);
}

void
database_revive(Database *db)
{
	PGresult *probe = PQexec(db->conn, "");

	if (PQresultStatus(probe) != PGRES_EMPTY_QUERY)
	{
		PQreset(db->conn);
		if (PQstatus(db->conn) == CONNECTION_OK)
			begin_session(db);
	}
	PQclear(probe);
}
