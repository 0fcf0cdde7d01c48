/*
 * reading.h
 *		Read-only queries on behalf of a request.
 *
 * They have connections of their own, so they never hold up an agent.
 *
 *		Database *db = reading_begin(request);
 *
 *		if (db == NULL)
 *			return;
 *		result = reading_run(request, db, (Statement){sql, {1, &service}},
 *							 &refusal);
 *		reading_end(db);
 *		if (result == NULL)
 *			reply_text(request, refusal.status, refusal.message);
 *		else
 *			reply(request, MHD_HTTP_OK, ...);
 */
#ifndef PGPROFILE_SERVE_EXPLORER_READING_H
#define PGPROFILE_SERVE_EXPLORER_READING_H

#include "pgprofile/serve/http/http.h"
#include "pgprofile/serve/delivery/session.h"

#define READING_SECONDS 60

extern void reading_start(void);
extern void reading_stop(void);

/* Waits for a connected session, or else replies 503 and returns NULL. */
extern Database *reading_begin(Request *request);
extern void reading_end(Database *db);

/*
 * As session_run(), but ends the statement after READING_SECONDS, or once the
 * client has gone.
 */
extern PGresult *reading_run(const Request *request, Database *db,
							 Statement statement, Refusal *refusal);

#endif
