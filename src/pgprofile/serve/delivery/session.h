/*
 * session.h
 *		The database as the server uses it: in pools, with failures as refusals.
 *
 * A session's search_path has only pg_catalog.  So of the rules in
 * pgprofile/common/database.h, one is left: the objects of the extension and of
 * the store have their schema, and functions get arguments of exactly the
 * declared types.  Text from a request is only ever a parameter.
 *
 * Nothing here waits without end, not even for a database that has frozen.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_SESSION_H
#define PGPROFILE_SERVE_DELIVERY_SESSION_H

#include "pgprofile/common/database.h"
#include "pgprofile/serve/log.h"

/* Asks for a password if -W says so, or the database wants one. */
extern void session_ask_password(void);

/* A session that is not yet connected.  The settings are SET commands. */
extern Database *session_create(const char *settings);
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
 */
extern bool session_refuse(const Database *db, Refusal *refusal);

/* As database_run(), with session_refuse() after a failure. */
extern PGresult *session_run(Database *db, const Statement *statement,
							 Refusal *refusal);

/* The same for a statement whose result is not wanted. */
extern bool session_command(Database *db, const Statement *statement,
							Refusal *refusal);

typedef struct SessionPool SessionPool;

extern SessionPool *session_pool_create(int size, const char *settings);
extern void session_pool_destroy(SessionPool *pool);

/* Waits for a session, which need not be connected. */
extern Database *session_pool_acquire(SessionPool *pool);
extern void session_pool_release(SessionPool *pool, Database *db);

#endif
