/*
 * session.c
 *		Connections to the database that survive its absence, and pools of them.
 */
#include "pgprofile/serve/delivery/session.h"

#include <microhttpd.h>
#include <poll.h>
#include <unistd.h>

#include "common/string.h"

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/threads.h"

#define CONNECT_SECONDS 3
#define POLL_MILLISECONDS 100

/* A reply of 200 promises a commit that is on disk. */
static const char first_statements[] =
	"SET search_path = pg_catalog, pg_temp; "
	"SET client_encoding = UTF8; "
	"SET client_connection_check_interval = '250ms'; "
	"SET client_min_messages = warning; "
	"SET jit = off; "
	"%s; "
	"SELECT set_config('synchronous_commit', 'on', false) "
	"WHERE current_setting('synchronous_commit') = 'off'; "
	"SELECT quote_ident(nspname) FROM pg_extension, pg_namespace n "
	"WHERE extname = 'profile' AND n.oid = extnamespace";

/* By the start of the SQLSTATE.  The first match counts; the default is 500. */
static const struct
{
	const char *prefix;
	int status;
} statuses[] = {
	{"54", MHD_HTTP_CONTENT_TOO_LARGE},
	{"22", MHD_HTTP_UNPROCESSABLE_CONTENT},
	{"23", MHD_HTTP_UNPROCESSABLE_CONTENT},	 /* a constraint */
	{"0A", MHD_HTTP_UNPROCESSABLE_CONTENT},	 /* a variant that we do not read */
	{"25", MHD_HTTP_SERVICE_UNAVAILABLE},	 /* a standby */
	{"3F", MHD_HTTP_SERVICE_UNAVAILABLE},	 /* no store */
	{"40", MHD_HTTP_SERVICE_UNAVAILABLE},	 /* a deadlock */
	{"42", MHD_HTTP_SERVICE_UNAVAILABLE},	 /* no table, or no privilege */
	{"53100", MHD_HTTP_SERVICE_UNAVAILABLE}, /* a full disk */
	{"55", MHD_HTTP_SERVICE_UNAVAILABLE},	 /* a lock */
	{"57P", MHD_HTTP_SERVICE_UNAVAILABLE},	 /* a shutdown */
};

static char *password;

static const char *const keywords[] = {
	"connect_timeout",			 "host",   "port", "user", "password",
	"fallback_application_name", "dbname", NULL};

/* What a connection string in dbname says overrides the values before it. */
#define CONNECTION_VALUES                                                      \
	((const char *[]){CppAsString2(CONNECT_SECONDS), config.connection.pghost, \
					  config.connection.pgport, config.connection.pguser,      \
					  password, "pgprofile", config.connection.dbname, NULL})

void
session_ask_password(void)
{
	bool asks = config.connection.prompt_password == TRI_YES;

	if (config.connection.prompt_password == TRI_DEFAULT &&
		isatty(STDIN_FILENO))
	{
		PGconn *conn = PQconnectdbParams(keywords, CONNECTION_VALUES, true);

		asks = PQconnectionNeedsPassword(conn);
		PQfinish(conn);
	}
	if (asks)
		password = simple_prompt("Password: ", false);
}

bool
database_answers(void)
{
	PGPing ping = PQpingParams(keywords, CONNECTION_VALUES, true);

	return ping != PQPING_NO_RESPONSE && ping != PQPING_REJECT;
}

void
session_close(Session *session)
{
	PQfinish(session->conn);
	free(session->schema);
	PQfreemem(session->store);
	session->conn = NULL;
	session->schema = NULL;
	session->store = NULL;
	session->has_prepared = false;
}

static void
describe_error(const Session *session, const PGresult *result, Refusal *refusal)
{
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
	const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
	int status = MHD_HTTP_INTERNAL_SERVER_ERROR;

	for (size_t i = 0; state && i < lengthof(statuses); i++)
	{
		if (strncmp(state, statuses[i].prefix, strlen(statuses[i].prefix)) == 0)
		{
			status = statuses[i].status;
			break;
		}
	}
	refuse(refusal, status, "%s%s%s%s%s",
		   message ? message : PQerrorMessage(session->conn),
		   detail || hint ? ". " : "", detail ? detail : "",
		   detail && hint ? " " : "", hint ? hint : "");
}

/* Waits until PQgetResult() would not, or else closes the session. */
static bool
await_result(Session *session, const Statement *statement, double began,
			 Refusal *refusal)
{
	int unsent;

	while ((unsent = PQflush(session->conn)) > 0 || PQisBusy(session->conn))
	{
		struct pollfd server = {PQsocket(session->conn),
								POLLIN | (unsent > 0 ? POLLOUT : 0)};
		bool is_ready = poll(&server, 1, POLL_MILLISECONDS) > 0;

		if (is_ready && !PQconsumeInput(session->conn))
			break;
		if (statement->seconds > 0 &&
			steady_time() > began + statement->seconds)
			refuse(refusal, MHD_HTTP_GATEWAY_TIMEOUT,
				   "the database has not answered in %g seconds",
				   statement->seconds);
		else if (!is_ready && statement->is_abandoned &&
				 statement->is_abandoned(statement->argument))
			refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
				   "the statement was abandoned");
		else
			continue;
		session_close(session);
		return false;
	}
	return true;
}

static bool
has_failed(const PGresult *result)
{
	return PQresultStatus(result) != PGRES_TUPLES_OK &&
		   PQresultStatus(result) != PGRES_COMMAND_OK;
}

/*
 * The last result of what has been sent, or NULL after any error.  A commit can
 * fail after its statement's result has arrived, so all are read.
 */
static PGresult *
finish(Session *session, const Statement *statement, Refusal *refusal)
{
	double began = steady_time();
	PGresult *last = NULL;

	for (;;)
	{
		PGresult *next;

		if (!await_result(session, statement, began, refusal))
		{
			PQclear(last);
			return NULL;
		}
		next = PQgetResult(session->conn);
		if (next == NULL)
			break;
		if (last && has_failed(last))
			PQclear(next);
		else
		{
			PQclear(last);
			last = next;
		}
	}
	if (!has_failed(last))
		return last;
	describe_error(session, last, refusal);
	PQclear(last);
	if (PQstatus(session->conn) != CONNECTION_OK)
		session_close(session);
	return NULL;
}

/* An idle connection has nothing to read, unless the server is closing it. */
static bool
is_connected(const Session *session)
{
	struct pollfd server = {PQsocket(session->conn), POLLIN};

	while (PQstatus(session->conn) == CONNECTION_OK && poll(&server, 1, 0) > 0)
	{
		if (!PQconsumeInput(session->conn))
			return false;
	}
	return PQstatus(session->conn) == CONNECTION_OK;
}

static void
log_notice(void *argument, const PGresult *notice)
{
	log_sparingly("the database says: %s",
				  PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY));
}

bool
session_connect(Session *session, Refusal *refusal)
{
	PGresult *result;
	char *sql;

	if (is_connected(session))
		return true;
	session_close(session);
	session->conn = PQconnectdbParams(keywords, CONNECTION_VALUES, true);
	if (PQstatus(session->conn) != CONNECTION_OK ||
		PQsetnonblocking(session->conn, true) != 0)
	{
		refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE, "%s",
			   PQerrorMessage(session->conn));
		session_close(session);
		return false;
	}
	PQsetNoticeReceiver(session->conn, log_notice, NULL);

	sql =
		psprintf(first_statements, session->settings ? session->settings : "");
	PQsendQuery(session->conn, sql);
	pfree(sql);
	result = finish(session, &(Statement){.seconds = CONNECT_SECONDS}, refusal);
	if (result == NULL)
	{
		refusal->status = MHD_HTTP_SERVICE_UNAVAILABLE;
		session_close(session);
		return false;
	}
	if (PQntuples(result) > 0)
		session->schema = pg_strdup(PQgetvalue(result, 0, 0));
	PQclear(result);
	session->store =
		PQescapeIdentifier(session->conn, config.store, strlen(config.store));
	if (session->store == NULL)
		pg_fatal("invalid name of a store: %s", PQerrorMessage(session->conn));
	return true;
}

PGresult *
session_run(Session *session, const Statement *statement, Refusal *refusal)
{
	const Parameters *p = &statement->parameters;

	if (session->conn == NULL)
	{
		refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
			   "the connection to the database has ended");
		return NULL;
	}
	PQsendQueryParams(session->conn, statement->sql, p->count, NULL, p->values,
					  p->lengths, p->formats, statement->binary_result);
	return finish(session, statement, refusal);
}

void
pipeline_add(Session *session, const char *name, const Parameters *p)
{
	/* What follows a statement that could not be sent must not be committed. */
	if (session->conn &&
		!(PQenterPipelineMode(session->conn) &&
		  PQsendQueryPrepared(session->conn, name, p->count, p->values,
							  p->lengths, p->formats, false)))
		session_close(session);
}

bool
pipeline_finish(Session *session, double seconds, ResultHandler *handle,
				void *argument, Refusal *refusal)
{
	double began = steady_time();
	bool is_well = true;
	bool is_synced = false;

	if (session->conn && !PQpipelineSync(session->conn))
		session_close(session);
	while (!is_synced && PQstatus(session->conn) == CONNECTION_OK)
	{
		PGresult *result;

		if (!await_result(session, &(Statement){.seconds = seconds}, began,
						  refusal))
			return false;

		/* A NULL follows each statement's result. */
		result = PQgetResult(session->conn);
		is_synced = PQresultStatus(result) == PGRES_PIPELINE_SYNC;
		if (result && is_well && !is_synced)
		{
			handle(result, argument);
			is_well = !has_failed(result);
			if (!is_well)
				describe_error(session, result, refusal);
		}
		PQclear(result);
	}
	if (!is_synced || !PQexitPipelineMode(session->conn))
		session_close(session);
	if (is_well && !is_synced)
		return refuse(refusal, MHD_HTTP_INTERNAL_SERVER_ERROR,
					  "the connection to the database has ended");
	return is_well;
}

struct SessionPool
{
	pthread_mutex_t lock;
	pthread_cond_t released;
	Session *idle; /* a stack, so that a quiet server needs one connection */
	Session sessions[FLEXIBLE_ARRAY_MEMBER];
};

SessionPool *
session_pool_create(int size, const char *settings)
{
	SessionPool *pool =
		pg_malloc0(sizeof(SessionPool) + size * sizeof(Session));

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->released, NULL);
	for (int i = 0; i < size; i++)
	{
		pool->sessions[i].settings = settings;
		session_pool_release(pool, &pool->sessions[i]);
	}
	return pool;
}

void
session_pool_destroy(SessionPool *pool)
{
	for (Session *session = pool->idle; session; session = session->next)
		session_close(session);
	pfree(pool);
}

Session *
session_pool_acquire(SessionPool *pool)
{
	Session *session;

	pthread_mutex_lock(&pool->lock);
	while (pool->idle == NULL)
		pthread_cond_wait(&pool->released, &pool->lock);
	session = pool->idle;
	pool->idle = session->next;
	pthread_mutex_unlock(&pool->lock);
	return session;
}

void
session_pool_release(SessionPool *pool, Session *session)
{
	pthread_mutex_lock(&pool->lock);
	session->next = pool->idle;
	pool->idle = session;
	pthread_cond_signal(&pool->released);
	pthread_mutex_unlock(&pool->lock);
}
