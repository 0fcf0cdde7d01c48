/*
 * delivery.c
 *		Gets each batch into the store, now or through the spool.
 *
 * A batch that fails for any reason but its own content goes to the spool.  It
 * may have been committed all the same; its key makes the replay harmless.
 *
 * Once the database has failed one request, it is "away", and the others do not
 * wait for it.  The keeper, a thread, finds out when it is back, and replays.
 */
#include "pgprofile/serve/delivery/delivery.h"

#include <stdatomic.h>

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/delivery/insert.h"
#include "pgprofile/serve/delivery/spool_file.h"
#include "pgprofile/serve/threads.h"

/* Several agents give up after 10 seconds, and do not try again. */
#define QUEUE_SECONDS 2
#define INSERT_SECONDS 5

#define REPLAY_SECONDS 15
#define KEEPER_REST_SECONDS 0.5
#define AWAIT_REST_SECONDS 0.1

static Spool *spool; /* NULL without --spool */
static SessionPool *writers;
static Database *keeper;
static atomic_bool is_away;

/* An insert has failed, and the keeper is to see whether all do. */
static atomic_bool is_in_doubt;

/*
 * The database answers, but the last insert failed, as did insert_rehearse().
 * Requests still try it, since the cause may not apply to them.
 */
static atomic_bool is_failing;

/* The store has been found or created. */
static atomic_bool has_opened;
static atomic_bool is_coordinator;

bool
store_is_coordinator(void)
{
	return is_coordinator;
}

bool
database_is_down(void)
{
	return is_away || is_failing;
}

bool
await_store(void)
{
	while (!has_opened)
	{
		if (!sleep_unless_stopping(AWAIT_REST_SECONDS))
			return false;
	}
	return !is_coordinator;
}

SpoolUsage
delivery_spool_usage(void)
{
	return spool ? spool_usage(spool) : (SpoolUsage){.is_full = true};
}

static void
note_absence(const Refusal *cause)
{
	if (!atomic_exchange(&is_away, true))
		log_message(PG_LOG_WARNING, "the database is away, so profiles %s: %s",
					config.spool ? "go to the spool" : "are refused",
					cause->message);
}

/* After an insert has failed, and not as bad input. */
static void
note_failure(const char *action, const Refusal *cause)
{
	if (cause->status == MHD_HTTP_SERVICE_UNAVAILABLE)
		note_absence(cause);
	else
	{
		is_in_doubt = true;
		log_sparingly("could not %s: %s", action, cause->message);
	}
}

/* Whether a batch goes straight to the spool, or is refused for want of one. */
static bool
skips_database(double arrived)
{
	return is_away || is_coordinator ||
		   (steady_time() > arrived + QUEUE_SECONDS &&
			!delivery_spool_usage().is_full);
}

/*
 * A session, or NULL to skip the database.  While backends are stuck, workers
 * take turns at the sessions, so a batch may run out of time as it waits.
 */
static Database *
acquire_writer(double arrived)
{
	Database *db;

	if (skips_database(arrived))
		return NULL;
	db = session_pool_acquire(writers);
	if (!skips_database(arrived))
		return db;
	session_pool_release(writers, db);
	return NULL;
}

bool
deliver_together(const Batch **batches, int count, double arrived)
{
	Database *db = acquire_writer(arrived);
	bool are_stored;

	if (db == NULL)
		return false;
	are_stored = insert_together(db, batches, count, INSERT_SECONDS);
	session_pool_release(writers, db);
	if (are_stored)
		is_failing = false;
	return are_stored;
}

bool
deliver_later(const Batch *batch, Refusal *refusal)
{
	StringInfoData content;
	bool is_written;

	initStringInfo(&content);
	spool_file_encode(batch, &content);
	is_written = spool_write(spool, str_of_buffer(&content), refusal);
	pfree(content.data);
	counter_add(COUNT_SPOOLED, is_written);
	return is_written;
}

bool
deliver(const Batch *batch, double arrived, Refusal *refusal)
{
	Database *db = acquire_writer(arrived);
	Refusal cause;

	if (db == NULL && is_coordinator)
		return refuse(refusal, MHD_HTTP_FORBIDDEN,
					  "this server shows a coordinator; send profiles to the "
					  "server of a shard");
	if (db)
	{
		bool is_stored = insert_batch(db, batch, INSERT_SECONDS, refusal);

		session_pool_release(writers, db);
		if (is_stored)
		{
			is_failing = false;
			return true;
		}
		if (is_bad_input(refusal))
			return false;
		note_failure("store a request", refusal);
	}

	/* What the database said is for the log, and not for whoever may write. */
	if (config.spool == NULL)
		return refuse(
			refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
			"the database is away or too slow, and there is no spool");
	return deliver_later(batch, &cause) ||
		   refuse(refusal, cause.status, "the database is away, and %s",
				  cause.message);
}

/*
 * Whether a spooled batch caused its own failure, such as a timeout.  It did if
 * another profile can be stored.  If the connection ended, we assume so without
 * that test: a backend that crashes takes the whole database down for a while.
 */
static bool
is_to_blame(const Refusal *refusal)
{
	Refusal cause;

	if (refusal->status == MHD_HTTP_SERVICE_UNAVAILABLE ||
		refusal->status == MHD_HTTP_BAD_GATEWAY)
		return false;
	if (keeper->conn == NULL && refusal->status != MHD_HTTP_GATEWAY_TIMEOUT)
		return true;
	return insert_rehearse(keeper, INSERT_SECONDS, &cause);
}

static bool
read_spooled(const char *name, Batch *batch, Refusal *refusal)
{
	StringInfoData content;
	bool is_read;

	initStringInfo(&content);
	is_read = spool_read(spool, name, &content, refusal) &&
			  spool_file_decode(batch, str_of_buffer(&content), refusal);
	pfree(content.data);
	return is_read;
}

/* Returns whether to go on to the next file of the spool. */
static bool
replay(const char *name, void *unused)
{
	Omission omission;
	Refusal refusal;
	Batch batch;
	bool is_read;
	bool is_stored;

	if (is_stopping())
		return false;
	batch_init(&batch, 0);
	is_read = read_spooled(name, &batch, &refusal);
	is_stored =
		is_read && insert_batch(keeper, &batch, REPLAY_SECONDS, &refusal);
	omission = *batch.omission;
	batch_free(&batch);
	counter_add(COUNT_REPLAYED, is_stored);

	/* The sender was told that all of it had been accepted. */
	if (is_stored && omission.profiles > 0)
		spool_set_aside(spool, name, omission.cause.message);
	else if (is_stored)
		spool_remove(spool, name);
	else if (is_bad_input(&refusal))
		spool_set_aside(spool, name, refusal.message);
	else if (!is_read)
		log_sparingly("%s", refusal.message);
	else if (is_to_blame(&refusal))
		spool_note_failure(spool, name, refusal.message);
	else
	{
		note_failure("replay the spool", &refusal);
		return false;
	}
	return true;
}

static bool
open_store(Refusal *refusal)
{
	if (!session_open_store(keeper, refusal))
		return false;
	is_coordinator = keeper->has_coordinator;
	if (is_coordinator && !has_opened)
		log_message(PG_LOG_INFO,
					"\"%s\" is a coordinator: profiles, maintenance and alerts "
					"are left to the servers of its shards",
					config.store);
	has_opened = true;
	return is_coordinator || insert_probe(keeper, INSERT_SECONDS, refusal);
}

static bool
is_well(Refusal *refusal)
{
	Refusal ignored;

	if (atomic_exchange(&is_in_doubt, false))
	{
		if (!insert_probe(keeper, INSERT_SECONDS, refusal))
			return false;
	}
	else if (!is_failing)
		return session_connect(keeper, refusal);
	is_failing = !insert_rehearse(keeper, INSERT_SECONDS, &ignored);
	return keeper->conn != NULL || session_connect(keeper, refusal);
}

static void *
keep(void *unused)
{
	Refusal reported = {0};

	do
	{
		Refusal refusal;

		if (!is_away && !is_well(&refusal))
			note_absence(&refusal);
		else if (is_away && open_store(&refusal))
		{
			log_message(PG_LOG_INFO, "the database is back");
			reported.message[0] = '\0';
			is_away = false;
		}
		else if (is_away && strcmp(refusal.message, reported.message) != 0)
		{
			log_sparingly("the database is still away: %s", refusal.message);
			reported = refusal;
		}
		if (spool)
			spool_check(spool);
		if (spool && !is_away && !is_coordinator)
			spool_visit(spool, replay, NULL);
	} while (sleep_unless_stopping(KEEPER_REST_SECONDS));
	return NULL;
}

/*
 * Whether to run although the store has failed to open.  If we left a backend
 * behind, each restart would leave another, so we stay even without a spool.
 */
static bool
can_wait_for_store(Refusal *refusal)
{
	if (database_has_straggler(keeper))
		return true;

	/* The first attempt may have met a shutdown, which has no SQLSTATE. */
	return config.spool &&
		   (session_failure_may_pass(keeper) || open_store(refusal) ||
			session_failure_may_pass(keeper));
}

void
delivery_start(void)
{
	char *replaying = insert_settings(REPLAY_SECONDS);
	char *inserting = insert_settings(INSERT_SECONDS);
	Refusal refusal;

	keeper = session_create(SESSION_WRITES, replaying);
	writers = session_pool_create(config.jobs, SESSION_WRITES, inserting);
	pfree(replaying);
	pfree(inserting);
	if (config.spool)
		spool = spool_open(config.spool, "batch", config.spool_bytes);
	else
		log_message(PG_LOG_INFO, "without --spool, profiles are refused while "
								 "the database is away");
	if (delivery_spool_usage().files > 0)
		log_message(PG_LOG_INFO, "the spool holds %lld requests",
					(long long) delivery_spool_usage().files);

	if (!open_store(&refusal))
	{
		if (!can_wait_for_store(&refusal))
			pg_fatal("%s", refusal.message);
		note_absence(&refusal);
	}

	start_thread(keep, NULL);
}

void
delivery_stop(void)
{
	session_destroy(keeper);
	session_pool_destroy(writers);
}
