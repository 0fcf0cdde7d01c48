/*
 * database.h
 *		A connection, and the extension at its other end.
 *
 * Every command connects and runs its statements through this module, which
 * neither logs nor exits.  commands/client.h turns its failures into messages
 * and exits, and serve/delivery/session.h into HTTP's statuses.
 *
 * Text goes both ways as UTF-8, which is what the formats are in.
 *
 * The user's search_path may be in force, for their query, their table's name
 * and its triggers.  It need not lead to the extension, and other roles may
 * create objects on it.  So in the SQL that we write:
 *
 * - Every function, operator, type and catalog has its schema.  IN, NULLIF,
 *   BETWEEN, LIKE and CASE x WHEN are not used: they find operators by name.
 * - Arguments of the extension's functions have exactly the declared types.
 *   Its schema is often public, where another role's overload might fit better.
 */
#ifndef PGPROFILE_COMMON_DATABASE_H
#define PGPROFILE_COMMON_DATABASE_H

#include "pgprofile/common/clock.h"
#include "pgprofile/common/parameters.h"

#include "fe_utils/connect_utils.h"

/* An error or a notice.  All but the message may be NULL. */
typedef struct Report
{
	const char *message;
	const char *sqlstate;
	const char *detail;
	const char *hint;
	const char *context;
} Report;

/* The strings of the report point into the result. */
extern Report report_of(const PGresult *result);

extern Report report_copy(Report report);
extern void report_free(Report copy);

/* The SQLSTATEs of failures that the database does not report itself. */
#define STATE_NO_CONNECTION "08003"
#define STATE_OTHER_VERSION "55V01" /* of the extension */
#define STATE_ABANDONED "57T01"
#define STATE_NO_ANSWER "57T02"

/* Only one thread may use it at a time.  Start it zeroed. */
typedef struct Database
{
	const ConnParams *address;
	const char *settings; /* SET commands, run on connecting; or NULL */
	PQnoticeReceiver receive_notice; /* its argument is the Database */

	/*
	 * A limit for each step of connecting, or 0.  Only a connection that has
	 * one is nonblocking, so that a statement's limit covers its sending too.
	 */
	int connect_seconds;

	/* Whether to pass over hosts that take no writes, such as a standby. */
	bool needs_writes;

	/* The socket of a backend that we gave up on, until that has exited. */
	bool has_straggler;
	int straggler;

	PGconn *conn; /* NULL while it is not connected */
	char *schema; /* the extension's, quoted */
	Oid profile_type;
	bool has_coordinator; /* whether store_open() found one, not a store */
	bool has_prepared;	  /* for whoever runs PREPARE; cleared on closing */

	/*
	 * The cause of the last failure.  It stays valid after the connection
	 * closes.
	 */
	Report failure;
	bool lacks_password;
} Database;

/* Asks for the password that all later connections use. */
extern void database_ask_password(void);

/*
 * After a failure to connect: whether our options are wrong, such as the role,
 * the password or the database's name.  It tries again to find out.
 */
extern bool database_rejects_login(const Database *db);

/* Whether a backend that we gave up on is still running. */
extern bool database_has_straggler(Database *db);

/*
 * Connects, unless it is connected still.  The database must have the extension
 * at our own version.  If "created" is not NULL, a missing extension is
 * created, and the flag tells whether it was.
 */
extern bool database_connect(Database *db, bool *created);
extern void database_close(Database *db);

/* Closes it, and frees the last failure. */
extern void database_free(Database *db);

/* Sets db->failure to a copy of this, and returns false. */
extern bool database_fail(Database *db, Report failure);

/* The same with another message, which may quote the last failure's. */
extern bool database_fail_as(Database *db, Report failure, const char *format,
							 ...) __attribute__((format(printf, 3, 4)));

/*
 * When to give up on a statement: after a timeout, or when the callback returns
 * true.  Either may be 0.  Giving up closes the connection, which makes the
 * database end the statement.
 *
 * A backend may not notice that for a long time, as when its commit waits for a
 * synchronous standby.  Until it exits, database_connect() fails, so that one
 * Database never takes more than one of the server's connections.  We do not
 * cancel that wait: the commit would become visible, and be taken for safe,
 * although the standby does not have it.
 */
typedef struct Patience
{
	double seconds;
	bool (*is_abandoned)(const void *argument);
	const void *argument;
} Patience;

typedef struct Statement
{
	const char *sql;
	Parameters parameters;
	bool binary_result; /* which for text is the text itself */
	Patience patience;
} Statement;

/* Runs a statement.  Returns its result, or NULL after any error. */
extern PGresult *database_run(Database *db, const Statement *statement);

/*
 * For callers that send statements themselves.  Waits until PQgetResult() would
 * not block, or gives up.  The timeout counts from "began", which is a
 * steady_time().
 */
extern bool database_await(Database *db, const Patience *patience,
						   double began);

static inline bool
has_failed(const PGresult *result)
{
	return PQresultStatus(result) != PGRES_TUPLES_OK &&
		   PQresultStatus(result) != PGRES_COMMAND_OK;
}

/* For a binary result. */
static inline bool
get_boolean(const PGresult *result, int row, int column)
{
	return *PQgetvalue(result, row, column) != 0;
}

/* For numbers in a text result, or that the statement has cast to text. */
static inline long
get_count(const PGresult *result, int row, int column)
{
	return strtol(PQgetvalue(result, row, column), NULL, 10);
}

static inline double
get_number(const PGresult *result, int row, int column)
{
	return strtod(PQgetvalue(result, row, column), NULL);
}

#endif
