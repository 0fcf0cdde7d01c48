/*
 * client.c
 *		The database as the commands use it: failures are logged, or fatal.
 */
#include "pgprofile/commands/client.h"

#include "fe_utils/simple_list.h"

#include "pgprofile/common/process.h"

/* A command has one connection. */
static Database database;

/* What the server's notices are about, and those that it has sent. */
static char *notice_subject;
static SimpleStringList notices;

PGresult *
execute(Database *db, const char *sql, const Parameters *parameters)
{
	return database_run(db,
						&(Statement){sql, *parameters, .binary_result = true});
}

PGresult *
execute_with(Database *db, const char *sql, const char *text)
{
	return execute(db, sql,
				   &(Parameters){.count = text != NULL, .values = &text});
}

static void
log_report(enum pg_log_level level, const Report *report, const char *subject)
{
	pg_log_generic(level, PG_LOG_PRIMARY, "%s%s%s", subject ? subject : "",
				   subject ? ": " : "", report->message);
	if (report->detail)
		pg_log_generic(level, PG_LOG_DETAIL, "%s", report->detail);
	if (report->context && level == PG_LOG_ERROR)
		pg_log_generic(level, PG_LOG_DETAIL, "Context: %s", report->context);
	if (report->hint)
		pg_log_generic(level, PG_LOG_HINT, "%s", report->hint);
}

void
log_failure(const Report *failure, const char *subject)
{
	log_report(PG_LOG_ERROR, failure, subject);
}

bool
succeeded(const PGresult *result, const char *subject)
{
	Report failure;

	if (PQresultStatus(result) != PGRES_FATAL_ERROR)
		return true;
	if (result)
		failure = report_of(result);
	else if (database.failure.message)
		failure = database.failure;
	else /* libpq could not even send the statement */
		failure = (Report){PQerrorMessage(database.conn)};
	log_failure(&failure, subject);
	return false;
}

PGresult *
require(PGresult *result, const char *subject)
{
	if (!succeeded(result, subject))
		exit(EXIT_FAILURE);
	return result;
}

/* A notice reports skipped input or an assumption, so --quiet keeps it. */
static void
receive_notice(void *unused, const PGresult *notice)
{
	Report report = report_of(notice);

	if (notice_subject)
	{
		char *text = psprintf("%s\n%s", report.message,
							  report.detail ? report.detail : "");
		bool is_repeat = simple_string_list_member(&notices, text);

		if (!is_repeat)
			simple_string_list_append(&notices, text);
		pfree(text);
		if (is_repeat)
			return;
	}
	log_report(PG_LOG_WARNING, &report, notice_subject);
}

void
set_notice_subject(const char *subject)
{
	pg_free(notice_subject);
	notice_subject = pg_strdup(subject);
	simple_string_list_destroy(&notices);
	notices = (SimpleStringList){0};
}

Database *
database_open(const Options *options, bool create_extension)
{
	enum trivalue prompt = options->connection.prompt_password;
	Database *db = &database;
	bool created = false;
	bool *may_create = create_extension ? &created : NULL;
	bool is_open;

	db->address = &options->connection;
	db->receive_notice = receive_notice;
	if (prompt == TRI_YES)
		database_ask_password();
	is_open = database_connect(db, may_create);
	if (!is_open && db->lacks_password && prompt == TRI_DEFAULT)
	{
		database_ask_password();
		is_open = database_connect(db, may_create);
	}
	if (!is_open)
	{
		log_failure(&db->failure, NULL);
		exit(EXIT_FAILURE);
	}
	if (created)
		pg_log_info("created extension \"profile\"");
	cancel_on_signal(db->conn);
	return db;
}

void
database_revive(Database *db)
{
	/* A connection that a firewall has dropped fails only when it is used. */
	PQclear(execute_with(db, "SELECT", NULL));
	if (database_connect(db, NULL))
		cancel_on_signal(db->conn);
	else
		log_failure(&db->failure, "could not connect again");
}
