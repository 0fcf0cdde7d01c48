/*
 * reading.c
 *		Read-only queries on behalf of a request.
 */
#include "pgprofile/serve/explorer/reading.h"

#define READERS 4

static SessionPool *readers;

void
reading_start(void)
{
	readers = session_pool_create(
		READERS,
		"SET default_transaction_read_only = on; "
		"SET statement_timeout = '" CppAsString2(READING_SECONDS) "s'");
}

void
reading_stop(void)
{
	session_pool_destroy(readers);
}

Session *
reading_begin(Request *request)
{
	Session *session = session_pool_acquire(readers);
	Refusal refusal;

	if (request_is_abandoned(request))
		refuse(&refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
			   "the request was abandoned");
	else if (session_connect(session, &refusal))
	{
		if (session->schema)
			return session;
		session_close(session);
		refuse(&refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
			   "the database does not have the extension \"profile\"");
	}
	session_pool_release(readers, session);
	reply_text(request, refusal.status, refusal.message);
	return NULL;
}

void
reading_end(Session *session)
{
	if (PQtransactionStatus(session->conn) != PQTRANS_IDLE)
		session_close(session);
	session_pool_release(readers, session);
}

static bool
is_abandoned(const void *request)
{
	return request_is_abandoned(request);
}

PGresult *
reading_run(const Request *request, Session *session, Statement statement,
			Refusal *refusal)
{
	/* The database's own timeout comes first, and has the better message. */
	statement.seconds = READING_SECONDS + 5;
	statement.is_abandoned = is_abandoned;
	statement.argument = request;
	return session_run(session, &statement, refusal);
}
