/*
 * session.h
 *		The server's pools of database connections.
 *
 * Failures are returned as refusals, which have an HTTP status.  Every wait has
 * a timeout, in case the database stops responding.
 *
 * A session's search_path has only pg_catalog, so built-in names need no
 * schema.  The other rules of pgprofile/common/database.h apply: qualify the
 * names of the extension and of the store, and pass arguments of exactly the
 * declared types.  Text from a request must always be sent as a parameter.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_SESSION_H
#define PGPROFILE_SERVE_DELIVERY_SESSION_H

#include "pgprofile/common/database.h"
#include "pgprofile/serve/log.h"

/* Asks for a password if -W says so, or the database wants one. */
extern void session_ask_password(void);

typedef enum SessionUse
{
	SESSION_READS,
	SESSION_WRITES, /* of several hosts, it chooses one that takes writes */
} SessionUse;

/* A session that is not yet connected.  The settings are SET commands. */
extern Database *session_create(SessionUse use, const char *settings);
extern void session_destroy(Database *db);

/* As database_connect().  A refusal has the status 503. */
extern bool session_connect(Database *db, Refusal *refusal);

/* The same, and creates the extension and the store where they are missing. */
extern bool session_open_store(Database *db, Refusal *refusal);

/*
 * Describes db->failure, and returns false.  The status is one of these:
 *
 *		413	the statement is past a limit
 *		422	the data are wrong
 *		500	it may fail again: it timed out, or ended the connection
 *		503	the fault is the database's, whatever the statement
 *		504	we gave up waiting
 *
 * An SQLSTATE alone cannot show that the data are at fault; see insert.h.
 */
extern bool session_refuse(const Database *db, Refusal *refusal);

/* Whether db->failure can end without a change to our options or privileges. */
extern bool session_failure_may_pass(const Database *db);

/* As database_run(), with session_refuse() after a failure. */
extern PGresult *session_run(Database *db, const Statement *statement,
							 Refusal *refusal);

/* The same for a statement whose result is not wanted. */
extern bool session_command(Database *db, const Statement *statement,
							Refusal *refusal);

/*
 * The same for a call of one of the extension's routines, to which this adds
 * the schema.  "verb" is the text before it, such as "CALL" or "SELECT".
 */
extern PGresult *session_call(Database *db, const char *verb, const char *call,
							  Parameters parameters, Patience patience,
							  Refusal *refusal);

/* Gives up when the server stops, or after so many seconds unless that is 0. */
extern Patience patience_until_stop(double seconds);

typedef struct SessionPool SessionPool;

extern SessionPool *session_pool_create(int size, SessionUse use,
										const char *settings);
extern void session_pool_destroy(SessionPool *pool);

/* Waits for a session, which need not be connected. */
extern Database *session_pool_acquire(SessionPool *pool);
extern void session_pool_release(SessionPool *pool, Database *db);

#endif
