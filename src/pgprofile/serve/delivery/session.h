/*
 * session.h
 *		Connections to the database that survive its absence, and pools of them.
 *
 * A session's search_path has only pg_catalog.  So of the rules in
 * pgprofile/common/database.h, one is left: the extension's objects and the
 *store's have their schema, and functions get arguments of exactly the declared
 *types. Text from a request is only ever a parameter.
 *
 * Nothing here waits without end, not even for a database that has frozen.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_SESSION_H
#define PGPROFILE_SERVE_DELIVERY_SESSION_H

#include "pgprofile/common/database.h"
#include "pgprofile/serve/log.h"

/* For one thread at a time.  All but the settings start as zero. */
typedef struct Session
{
	const char *settings; /* SET commands, run on connecting; or NULL */

	PGconn *conn;		  /* NULL while it is not connected */
	char *schema;		  /* the extension's, quoted; NULL if that is missing */
	char *store;		  /* quoted */
	bool has_prepared;	  /* for whoever runs PREPARE; cleared on closing */
	struct Session *next; /* in a pool */
} Session;

/* Asks for a password if -W says so, or the database wants one. */
extern void session_ask_password(void);

/* Whether a database answers at that address, even if it turns us away. */
extern bool database_answers(void);

/* Connects, unless it is connected still.  A refusal has the status 503. */
extern bool session_connect(Session *session, Refusal *refusal);
extern void session_close(Session *session);

typedef struct Statement
{
	const char *sql;
	Parameters parameters;
	bool binary_result;

	/*
	 * Give up after so long, or once the function says so; each may be 0.
	 * That closes the connection, upon which the database ends the statement.
	 */
	double seconds;
	bool (*is_abandoned)(const void *argument);
	const void *argument;
} Statement;

/*
 * Runs a statement.  If it fails, returns NULL, and the refusal has its error:
 *
 *		413	it is past a limit
 *		422	the data are wrong
 *		500	it may fail again: it timed out, or ended the connection
 *		503	the fault is the database's, whatever the statement
 *		504	we gave up waiting
 */
extern PGresult *session_run(Session *session, const Statement *statement,
							 Refusal *refusal);

/*
 * Runs prepared statements in one round trip and one transaction.  The function
 * sees each one's result, up to the first that is an error.  It is all
 * committed only if pipeline_finish() succeeds; else it refuses as
 * session_run() does.
 */
typedef void ResultHandler(const PGresult *result, void *argument);

extern void pipeline_add(Session *session, const char *name,
						 const Parameters *parameters);
extern bool pipeline_finish(Session *session, double seconds,
							ResultHandler *handle, void *argument,
							Refusal *refusal);

typedef struct SessionPool SessionPool;

extern SessionPool *session_pool_create(int size, const char *settings);
extern void session_pool_destroy(SessionPool *pool);

/* Waits for a session, which need not be connected. */
extern Session *session_pool_acquire(SessionPool *pool);
extern void session_pool_release(SessionPool *pool, Session *session);

#endif
