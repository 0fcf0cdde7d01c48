/*
 * fetching.c
 *		The thread that fetches from debuginfod what the store's rows lack.
 *
 * It has a connection of its own, and holds no transaction during a download,
 * so nothing else waits for a slow debuginfod.  sql/store/debuginfod.sql
 * chooses the builds, and remembers which have been asked for.
 */
#include "pgprofile/serve/delivery/fetching.h"

#include "pgprofile/debug/debuginfod.h"
#include "pgprofile/serve/config.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/delivery/delivery.h"
#include "pgprofile/serve/delivery/session.h"
#include "pgprofile/serve/threads.h"

#define MAX_REST_SECONDS 15

/* Rounds overlap by this, since a row is dated before it is committed. */
#define COMMIT_SECONDS 15

typedef struct Round
{
	Database *db;
	Refusal refusal;
	bool has_stored;
	bool is_cut_short;
} Round;

/* Takes over the parameters.  Returns NULL after a failure. */
static PGresult *
call(Round *round, const char *verb, const char *routine, Parameters parameters)
{
	PGresult *result = session_call(round->db, verb, routine, parameters,
									patience_until_stop(0), &round->refusal);

	parameters_free(&parameters);
	return result;
}

/* The store, and then this text unless it is NULL. */
static Parameters
store_and(const char *text)
{
	Parameters parameters = {0};

	add_text(&parameters, config.store);
	if (text != NULL)
		add_text(&parameters, text);
	return parameters;
}

static bool
store_file(Round *round, const char *id, StringInfo value)
{
	Parameters parameters = store_and(NULL);
	char *routine =
		psprintf("profile_store_add_debug_file($1::text, "
				 "$2::%s.profile_debug_file, NULL::text, NULL::text)",
				 round->db->schema);
	PGresult *result;

	add_bytes(&parameters, value->data, value->len);
	result = call(round, "SELECT", routine, parameters);
	free(routine);
	if (result == NULL)
		return false;
	PQclear(result);
	round->has_stored = true;
	counter_add(COUNT_DEBUGINFOD_FILES, 1);
	log_message(PG_LOG_INFO, "fetched build %s from debuginfod", id);
	return true;
}

/* Returns false if the database has failed. */
static bool
fetch_build(Round *round, const char *id)
{
	PGresult *is_due = call(
		round, "SELECT", "profile_store_begin_fetch($1::text, $2::text)::int",
		store_and(id));
	bool succeeded = is_due != NULL;

	if (succeeded && get_count(is_due, 0, 0))
	{
		StringInfoData value;
		char *fault = NULL;
		Fetched fetched;

		initStringInfo(&value);
		fetched = debuginfod_fetch(id, is_stopping, &value, &fault);
		if (fetched == FETCHED_FILE)
			succeeded = session_connect(round->db, &round->refusal) &&
						store_file(round, id, &value);
		else if (fetched == FETCHED_NOTHING)
			counter_add(COUNT_DEBUGINFOD_MISSES, 1);
		else if (!is_stopping())
		{
			counter_add(COUNT_DEBUGINFOD_FAILURES, 1);
			log_sparingly("could not fetch build %s from debuginfod: %s", id,
						  fault);
		}
		round->is_cut_short = fetched == FETCH_FAILED;
		free(value.data);
		free(fault);
	}
	PQclear(is_due);
	return succeeded;
}

/*
 * Looks at the rows that have arrived in so many seconds.  If debuginfod is
 * down, a round ends at its first request, so that only one build must wait.
 */
static bool
run_round(Round *round, double seconds)
{
	char lately[64];
	PGresult *ids;
	bool succeeded;

	snprintf(lately, sizeof(lately), "%.0f seconds", seconds);
	ids = call(round, "SELECT * FROM",
			   "profile_store_builds_to_fetch($1::text, $2::interval)",
			   store_and(lately));
	succeeded = ids != NULL;
	for (int i = 0; i < PQntuples(ids) && succeeded && !round->is_cut_short &&
					!is_stopping();
		 i++)
		succeeded = fetch_build(round, PQgetvalue(ids, i, 0));
	PQclear(ids);

	if (succeeded && round->has_stored)
	{
		PGresult *named =
			call(round, "CALL",
				 "profile_store_name_rows($1::text, NULL::int8, NULL::int8)",
				 store_and(NULL));

		succeeded = named != NULL;
		PQclear(named);
	}
	return succeeded;
}

/* The first round looks at a day's rows.  Other threads report an outage. */
static void *
fetch(void *unused)
{
	Database *db = session_create(SESSION_WRITES, "SET statement_timeout = 0");
	double seen_until = steady_time() - 24 * 3600;

	while (await_store())
	{
		Round round = {db};
		double began = steady_time();

		if (session_connect(db, &round.refusal))
		{
			if (!run_round(&round, began - seen_until + COMMIT_SECONDS))
			{
				if (!is_stopping())
					log_sparingly("could not use debuginfod: %s",
								  round.refusal.message);
			}
			else if (!round.is_cut_short)
				seen_until = began;
		}
		database_close(db);
		if (!sleep_unless_stopping(
				config.maintain_seconds > 0
					? Min(config.maintain_seconds, MAX_REST_SECONDS)
					: MAX_REST_SECONDS))
			break;
	}
	session_destroy(db);
	return NULL;
}

/* The addresses may hold secrets, and are not logged. */
void
fetching_start(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	if (urls == NULL || urls[strspn(urls, " ")] == '\0')
		return;
	log_message(PG_LOG_INFO,
				"fetching debug files from the servers in DEBUGINFOD_URLS");
	start_thread(fetch, NULL);
}
