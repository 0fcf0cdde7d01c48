/*
 * maintenance.c
 *		The thread that maintains the store, and then runs its watch.
 */
#include "pgprofile/serve/delivery/maintenance.h"

#include <stdatomic.h>

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/delivery/delivery.h"
#include "pgprofile/serve/delivery/session.h"
#include "pgprofile/serve/threads.h"

#define QUERY_SECONDS 5

/* With --maintain-interval=0, the thread only counts the findings. */
#define COUNTING_REST_SECONDS 15

/* In the order of the columns of profile_store_count_findings(). */
static struct
{
	const char *name;
	const char *help;
	_Atomic int64 value;
} gauges[] = {
	{"findings_open", "Regressions that last."},
	{"findings_muted", "Findings that have been muted."},
	{"findings_resolved", "Findings that have ended, and are still kept."},
};
static atomic_bool has_counted;
static atomic_int blocker;

int
maintenance_blocker(void)
{
	return blocker;
}

/* $1 is the store.  A limit of 0 seconds is none. */
static PGresult *
call_on_store(Database *db, const char *verb, const char *call, double seconds,
			  Refusal *refusal)
{
	return session_call(db, verb, call, (Parameters){1, &config.store},
						patience_until_stop(seconds), refusal);
}

void
write_finding_gauges(StringInfo out)
{
	if (!has_counted)
		return;
	for (size_t i = 0; i < lengthof(gauges); i++)
		write_gauge(out, gauges[i].name, gauges[i].help, gauges[i].value);
}

/*
 * A failure is not logged.  A role that only inserts may not read the findings,
 * and other threads report a database that is away.
 */
static void
count_findings(Database *db)
{
	PGresult *result;
	Refusal ignored;

	if (is_stopping() || !session_connect(db, &ignored))
		return;
	result = call_on_store(db, "SELECT * FROM",
						   "profile_store_count_findings($1::text)",
						   QUERY_SECONDS, &ignored);
	if (PQntuples(result) == 1)
	{
		for (int i = 0; i < (int) lengthof(gauges); i++)
			gauges[i].value = get_count(result, 0, i);
		has_counted = true;
	}
	PQclear(result);
}

/*
 * Maintenance forgets old keys, which a batch in the spool may still need.  A
 * setting tells it not to; see sql/store/expire.sql.
 */
static bool
protect_keys(Database *db, Refusal *refusal)
{
	return delivery_spool_usage().files == 0 ||
		   session_command(db,
						   &(Statement){"SET pgprofile.has_spooled = on",
										.patience = {QUERY_SECONDS}},
						   refusal);
}

/* The warning that names the blockers has gone to the log. */
static bool
look_for_blocker(Database *db, Refusal *refusal)
{
	PGresult *result = call_on_store(
		db, "SELECT",
		"profile_store_step($1::text, format("
		"'SELECT coalesce(min(pid), 0) FROM %I.blockers', $1::text))",
		QUERY_SECONDS, refusal);

	if (result == NULL)
		return false;
	blocker = (int) get_count(result, 0, 0);
	PQclear(result);
	return true;
}

static bool
call_procedure(Database *db, const char *call, Refusal *refusal)
{
	PGresult *result = call_on_store(db, "CALL", call, 0, refusal);

	PQclear(result);
	return result != NULL;
}

static bool
call_maintenance(Database *db, Refusal *refusal)
{
	return protect_keys(db, refusal) &&
		   call_procedure(db,
						  "profile_maintain($1::text, full_batches => true)",
						  refusal) &&
		   look_for_blocker(db, refusal);
}

static bool
call_watch(Database *db, Refusal *refusal)
{
	return call_procedure(db, "profile_watch($1::text)", refusal);
}

typedef struct Task
{
	const char *name;
	bool (*run)(Database *db, Refusal *refusal);
	Counter runs;
	Counter failures;
} Task;

static const Task maintenance = {"maintenance", call_maintenance,
								 COUNT_MAINTENANCE_RUNS,
								 COUNT_MAINTENANCE_FAILURES};
static const Task watch = {"the watch", call_watch, COUNT_WATCH_RUNS,
						   COUNT_WATCH_FAILURES};

static bool
run_task(Database *db, const Task *task)
{
	Refusal refusal;

	if (session_connect(db, &refusal) && task->run(db, &refusal))
	{
		counter_add(task->runs, 1);
		return true;
	}
	if (!is_stopping())
	{
		counter_add(task->failures, 1);
		log_message(PG_LOG_ERROR, "%s failed: %s", task->name, refusal.message);
	}
	return false;
}

/*
 * The first call does not wait for the interval, since it upgrades a store.
 * Calls go on while inserts fail, since expiry may be what frees the disk.
 */
static void *
maintain(void *unused)
{
	Database *db = session_create(SESSION_WRITES, "SET statement_timeout = 0");
	bool maintains = config.maintain_seconds > 0;

	while (await_store())
	{
		if (maintains && run_task(db, &maintenance))
			run_task(db, &watch);
		count_findings(db);

		/* Ending the backend frees the memory that compaction has used. */
		database_close(db);
		if (!sleep_unless_stopping(maintains ? config.maintain_seconds
											 : COUNTING_REST_SECONDS))
			break;
	}
	session_destroy(db);
	return NULL;
}

void
maintenance_start(void)
{
	start_thread(maintain, NULL);
}
