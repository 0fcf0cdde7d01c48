/*
 * store.c
 *		Creates and maintains the store.
 */
#include "pgprofile/serve/delivery/store.h"

#include <microhttpd.h>

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/threads.h"

#define CREATE_SECONDS 60

bool
store_connect(Session *session, Refusal *refusal)
{
	if (!session_connect(session, refusal))
		return false;
	if (session->schema)
		return true;
	session_close(session);
	return refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
				  "the database does not have the extension \"profile\"");
}

/* Runs SQL that may name the extension's schema as %s, and the store as $1. */
static PGresult *
run_with_name(Session *session, const char *sql, Statement statement,
			  Refusal *refusal)
{
	char *text = psprintf(sql, session->schema);
	PGresult *result;

	statement.sql = text;
	statement.parameters =
		(Parameters){strstr(sql, "$1") != NULL, &config.store};
	result = session_run(session, &statement, refusal);
	pfree(text);
	return result;
}

static bool
create_extension(Session *session, Refusal *refusal)
{
	Refusal cause;
	PGresult *created =
		session_run(session,
					&(Statement){"DO $$BEGIN SET LOCAL search_path TO DEFAULT; "
								 "CREATE EXTENSION profile; END$$",
								 .seconds = CREATE_SECONDS},
					&cause);

	/* If that failed because another client was faster, all is well. */
	session_close(session);
	if (created)
		log_message(PG_LOG_INFO, "created extension \"profile\"");
	PQclear(created);
	if (store_connect(session, refusal))
		return true;
	return created == NULL &&
		   refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
				  "could not create the extension \"profile\": %s",
				  cause.message);
}

static bool
find_store(Session *session, bool *exists, Refusal *refusal)
{
	PGresult *found = run_with_name(
		session,
		"SELECT to_regclass(quote_ident($1) || '.requests') IS NOT NULL, "
		"       extversion = '1.0' "
		"FROM pg_extension WHERE extname = 'profile'",
		(Statement){.binary_result = true, .seconds = CREATE_SECONDS}, refusal);
	bool is_current;

	if (found == NULL)
		return false;
	is_current = PQntuples(found) == 1 && !get_boolean(found, 0, 1);
	*exists = is_current && get_boolean(found, 0, 0);
	PQclear(found);
	if (is_current)
		return true;
	session_close(session);
	return refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
				  "the extension is too old for a store: have its owner run "
				  "ALTER EXTENSION profile UPDATE");
}

bool
store_create(Session *session, Refusal *refusal)
{
	PGresult *created;
	Refusal ignored;
	bool exists;

	if (!session_connect(session, refusal) ||
		(session->schema == NULL && !create_extension(session, refusal)) ||
		!find_store(session, &exists, refusal))
		return false;
	if (exists)
		return true;
	created = run_with_name(session, "SELECT %s.profile_create_store($1::text)",
							(Statement){.seconds = CREATE_SECONDS}, refusal);
	if (created == NULL)
		return find_store(session, &exists, &ignored) && exists;
	PQclear(created);
	log_message(PG_LOG_INFO, "created store \"%s\"", config.store);
	return true;
}

static bool
is_abandoned(const void *unused)
{
	return is_stopping();
}

bool
store_maintain(Session *session, Refusal *refusal)
{
	PGresult *result;

	if (!store_connect(session, refusal))
		return false;
	result = run_with_name(
		session, "CALL %s.profile_maintain($1::text, full_batches => true)",
		(Statement){.is_abandoned = is_abandoned}, refusal);
	PQclear(result);
	return result != NULL;
}
