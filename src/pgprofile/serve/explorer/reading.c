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
		READERS, SESSION_READS,
		"SET default_transaction_read_only = on; "
		"SET statement_timeout = '" CppAsString2(READING_SECONDS) "s'");
}

void
reading_stop(void)
{
	session_pool_destroy(readers);
}

Database *
reading_begin(Request *request)
{
	Database *db = session_pool_acquire(readers);
	Refusal refusal;

	if (request_is_abandoned(request))
		refuse(&refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
			   "the request was abandoned");
	else if (session_connect(db, &refusal))
		return db;
	session_pool_release(readers, db);
	reply_text(request, refusal.status, refusal.message);
	return NULL;
}

void
reading_end(Database *db)
{
	if (PQtransactionStatus(db->conn) != PQTRANS_IDLE)
		database_close(db);
	session_pool_release(readers, db);
}

static bool
is_abandoned(const void *request)
{
	return request_is_abandoned(request);
}

PGresult *
reading_run(const Request *request, Database *db, Statement statement,
			Refusal *refusal)
{
	/* The database's own timeout comes first, and has the better message. */
	statement.patience = (Patience){READING_SECONDS + 5, is_abandoned, request};
	return session_run(db, &statement, refusal);
}
