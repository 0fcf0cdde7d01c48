/*
 * session.c
 *		The database as the server uses it: in pools, with failures as refusals.
 */
#include "pgprofile/serve/delivery/session.h"

#include <microhttpd.h>
#include <pthread.h>
#include <unistd.h>

#include "pgprofile/common/store.h"
#include "pgprofile/serve/config.h"
#include "pgprofile/serve/threads.h"

#define CONNECT_SECONDS 3
#define CREATE_SECONDS 60

/* A reply of 200 promises a commit that is on disk. */
static const char common_settings[] =
	"SET search_path = pg_catalog, pg_temp; "
	"SET client_connection_check_interval = '250ms'; "
	"SET client_min_messages = warning; "
	"SET jit = off; "
	"SELECT set_config('synchronous_commit', 'on', false) "
	"WHERE current_setting('synchronous_commit') = 'off'";

/* By the start of the SQLSTATE.  The first match counts; the default is 500. */
static const struct
{
	const char *prefix;
	int status;
} statuses[] = {
	{"23505", MHD_HTTP_INTERNAL_SERVER_ERROR}, /* a sequence was reset */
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
	{STATE_NO_CONNECTION, MHD_HTTP_SERVICE_UNAVAILABLE},
	{STATE_ABANDONED, MHD_HTTP_SERVICE_UNAVAILABLE},
	{STATE_NO_ANSWER, MHD_HTTP_GATEWAY_TIMEOUT},
};

static int
status_of(const char *sqlstate)
{
	for (size_t i = 0; sqlstate && i < lengthof(statuses); i++)
	{
		const char *prefix = statuses[i].prefix;

		if (strncmp(sqlstate, prefix, strlen(prefix)) == 0)
			return statuses[i].status;
	}
	return MHD_HTTP_INTERNAL_SERVER_ERROR;
}

bool
session_failure_may_pass(const Database *db)
{
	/* A standby, a deadlock, resources, wraparound, a lock, and a shutdown. */
	static const char *const classes[] = {"25", "40", "53", "54", "55", "57"};
	const char *sqlstate = db->failure.sqlstate;

	if (sqlstate == NULL)
		return false;
	if (strcmp(sqlstate, STATE_NO_CONNECTION) == 0)
		return !database_rejects_login(db);
	for (size_t i = 0; i < lengthof(classes); i++)
	{
		if (strncmp(sqlstate, classes[i], strlen(classes[i])) == 0)
			return true;
	}
	return false;
}

bool
session_refuse(const Database *db, Refusal *refusal)
{
	const char *detail = db->failure.detail;
	const char *hint = db->failure.hint;

	return refuse(refusal, status_of(db->failure.sqlstate), "%s%s%s%s%s",
				  db->failure.message, detail || hint ? ". " : "",
				  detail ? detail : "", detail && hint ? " " : "",
				  hint ? hint : "");
}

static bool
refuse_as_unavailable(const Database *db, Refusal *refusal)
{
	session_refuse(db, refusal);
	refusal->status = MHD_HTTP_SERVICE_UNAVAILABLE;
	return false;
}

static void
log_notice(void *unused, const PGresult *notice)
{
	log_sparingly("the database says: %s", report_of(notice).message);
}

Database *
session_create(SessionUse use, const char *settings)
{
	Database *db = pg_malloc(sizeof(Database));

	*db = (Database){.address = &config.connection,
					 .settings = psprintf("%s; %s", common_settings, settings),
					 .receive_notice = log_notice,
					 .connect_seconds = CONNECT_SECONDS,
					 .needs_writes = use == SESSION_WRITES};
	return db;
}

void
session_destroy(Database *db)
{
	database_free(db);
	pfree((char *) db->settings);
	pfree(db);
}

void
session_ask_password(void)
{
	bool asks = config.connection.prompt_password == TRI_YES;

	if (config.connection.prompt_password == TRI_DEFAULT &&
		isatty(STDIN_FILENO))
	{
		Database *db = session_create(SESSION_WRITES, "");

		asks = !database_connect(db, NULL) && db->lacks_password;
		session_destroy(db);
	}
	if (asks)
		database_ask_password();
}

bool
session_connect(Database *db, Refusal *refusal)
{
	return database_connect(db, NULL) || refuse_as_unavailable(db, refusal);
}

bool
session_open_store(Database *db, Refusal *refusal)
{
	bool created;

	if (!database_connect(db, &created))
		return refuse_as_unavailable(db, refusal);
	if (created)
		log_message(PG_LOG_INFO, "created extension \"profile\"");
	if (!store_open(db, config.store, (Patience){CREATE_SECONDS}, &created))
	{
		/* The extension may be gone, which only a new connection notices. */
		database_close(db);
		return refuse_as_unavailable(db, refusal);
	}
	if (created)
		log_message(PG_LOG_INFO, "created store \"%s\"", config.store);
	return true;
}

PGresult *
session_run(Database *db, const Statement *statement, Refusal *refusal)
{
	PGresult *result = database_run(db, statement);

	if (result == NULL)
		session_refuse(db, refusal);
	return result;
}

bool
session_command(Database *db, const Statement *statement, Refusal *refusal)
{
	PGresult *result = session_run(db, statement, refusal);

	PQclear(result);
	return result != NULL;
}

PGresult *
session_call(Database *db, const char *verb, const char *call,
			 Parameters parameters, Patience patience, Refusal *refusal)
{
	char *sql = psprintf("%s %s.%s", verb, db->schema, call);
	PGresult *result = session_run(
		db, &(Statement){sql, parameters, .patience = patience}, refusal);

	pfree(sql);
	return result;
}

static bool
is_abandoned(const void *unused)
{
	return is_stopping();
}

Patience
patience_until_stop(double seconds)
{
	return (Patience){seconds, is_abandoned};
}

struct SessionPool
{
	pthread_mutex_t lock;
	pthread_cond_t released;
	int size;

	/* A stack, so that a quiet server needs only one connection. */
	int idle_count;
	Database *idle[FLEXIBLE_ARRAY_MEMBER];
};

SessionPool *
session_pool_create(int size, SessionUse use, const char *settings)
{
	SessionPool *pool =
		pg_malloc0(sizeof(SessionPool) + size * sizeof(Database *));

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->released, NULL);
	pool->size = size;
	while (pool->idle_count < size)
		pool->idle[pool->idle_count++] = session_create(use, settings);
	return pool;
}

void
session_pool_destroy(SessionPool *pool)
{
	for (int i = 0; i < pool->idle_count; i++)
		session_destroy(pool->idle[i]);
	pfree(pool);
}

/*
 * The index of the idle session to use, or -1 to wait for another.  One that
 * has a straggler cannot connect, so it is chosen only if all have one.
 */
static int
choose_idle(SessionPool *pool)
{
	for (int i = pool->idle_count - 1; i >= 0; i--)
	{
		if (!database_has_straggler(pool->idle[i]))
			return i;
	}
	return pool->idle_count == pool->size ? 0 : -1;
}

Database *
session_pool_acquire(SessionPool *pool)
{
	Database *db;
	int chosen;

	pthread_mutex_lock(&pool->lock);
	while ((chosen = choose_idle(pool)) < 0)
		pthread_cond_wait(&pool->released, &pool->lock);
	db = pool->idle[chosen];
	pool->idle[chosen] = pool->idle[--pool->idle_count];
	pthread_mutex_unlock(&pool->lock);
	return db;
}

void
session_pool_release(SessionPool *pool, Database *db)
{
	pthread_mutex_lock(&pool->lock);
	pool->idle[pool->idle_count++] = db;
	pthread_cond_broadcast(&pool->released);
	pthread_mutex_unlock(&pool->lock);
}
