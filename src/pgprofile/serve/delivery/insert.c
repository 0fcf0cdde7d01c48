/*
 * insert.c
 *		Puts a batch into the store.
 *
 * A batch is a pipeline of prepared statements: one for its key, which fails if
 * the store has that already, then one for each part and each span.  Each calls
 * a function of sql/store/intake.sql.
 */
#include "pgprofile/serve/delivery/insert.h"

#include "datatype/timestamp.h"
#include "port/pg_bswap.h"

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/delivery/pipeline.h"

/* How much later than the database's own timeout we give up on it. */
#define GRACE_SECONDS 2

#define UNIQUE_VIOLATION "23505"
#define CHECK_VIOLATION "23514"
#define NOT_IN_PREREQUISITE_STATE "55000"

/* In microseconds since 1970, the time from which PostgreSQL counts. */
#define POSTGRES_EPOCH                                                         \
	((POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * USECS_PER_DAY)

/* A function, whose name its prepared statement has too. */
typedef struct Call
{
	const char *name;
	const char *types;
	const char *arguments;
	bool gives_row; /* else it is called without FROM, which is faster */
} Call;

static const Call request_call = {"profile_store_add_request", "text, bytea",
								  "$1, $2"};

static const Call span_call = {
	"profile_store_add_span",
	"text, text, text, text, text, text, timestamptz, timestamptz, "
	"text, text, text, text, boolean",
	"$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13"};

/*
 * The statements for parts all take the same parameters, and pass on those that
 * their function needs: $1 store, $2 format, $3 service, $4 kind, $5 at,
 * $6 received, $7 tags, $8 labels, $9 stated, $10 snapshots, $11 earlier and
 * $12 file.  The file is last because, near the start of the message, the
 * backend's copy of it gets an alignment that is five times as slow on Zen 3.
 */
#define PART_TYPES                                                             \
	"text, text, text, text, timestamptz, timestamptz, jsonb, jsonb, jsonb, "  \
	"text, bytea, bytea"

static const Call part_calls[READING_COUNT] = {
	[READ_FILE] = {"profile_store_add_file", PART_TYPES,
				   "$1, $12, $2, $3, $4, $5, $6, $7, $8, $9, $10", true},
	[READ_OTLP] = {"profile_store_add_otlp", PART_TYPES,
				   "$1, $12, $2, $3, $4, $5, $6", true},
	[READ_SENTRY] = {"profile_store_add_sentry", PART_TYPES,
					 "$1, $12, $2, $3, $4, $5, $6"},
	[READ_COUNTERS] = {"profile_store_add_counters", PART_TYPES,
					   "$1, $12, $2, $3, $4, $5, $6, $7, $11", true},
	[READ_ITEM] = {"profile_store_add_item", PART_TYPES,
				   "$1, $12, $2, $3, $6, $7"},
};

/* It costs a subtransaction, so it is only for a batch that has failed. */
static const Call salvage_call = {"profile_store_salvage_sentry", PART_TYPES,
								  "$1, $12, $2, $3, $4, $5, $6", true};

/* The columns of profile_store_added.  Some results have only the first. */
enum
{
	RESULT_STORED,
	RESULT_RESTARTED,
	RESULT_REJECTED,
	RESULT_REJECTION,
};

/* A batch in a pipeline, and what its results say. */
typedef struct Entry
{
	const Batch *batch;
	char key[BATCH_KEY_BYTES];

	int64 profiles;
	int64 spans;
	int64 items;
	int64 salvaged;
	const char *restarted; /* the service whose target has restarted */
	Omission omission;
	Refusal salvage_cause; /* of the last one */
	int results;		   /* seen so far */
	bool salvages;		   /* bad Sentry profiles go to other_items */
	bool is_repeat;
	bool key_has_failed;
} Entry;

/* The entries whose results are still to come. */
typedef struct Awaited
{
	Entry *first;
	Entry *end;
} Awaited;

/*
 * The extension gets files decompressed, and a request of any size may have
 * been small as it was sent.  With the default --max-size, every file is
 * therefore held to the limits on a file of a megabyte.
 */
#define ASSUMED_COMPRESSION 16

/* For the connection's id, see sql/store/expire.sql. */
char *
insert_settings(int seconds)
{
	return psprintf("SET statement_timeout = '%ds'; SET lock_timeout = '2s'; "
					"SET plan_cache_mode = force_generic_plan; "
					"SET profile.max_input_size = '%lldkB'; "
					"SET profile.assumed_file_size = %lld; "
					"SELECT set_config('pgprofile.connection', "
					"gen_random_uuid()::text, false)",
					seconds, (long long) config.max_bytes / 1024,
					(long long) config.max_bytes / ASSUMED_COMPRESSION);
}

static bool
prepare_call(Database *db, const Call *call, int seconds, Refusal *refusal)
{
	char *sql = psprintf("PREPARE %s (%s) AS SELECT %s %s.%s(%s)", call->name,
						 call->types, call->gives_row ? "* FROM" : "",
						 db->schema, call->name, call->arguments);
	bool is_prepared =
		session_command(db, &(Statement){sql, .patience = {seconds}}, refusal);

	pfree(sql);
	return is_prepared;
}

static bool
prepare(Database *db, int seconds, Refusal *refusal)
{
	bool is_prepared;

	if (!session_connect(db, refusal))
		return false;
	if (db->has_prepared)
		return true;
	is_prepared = prepare_call(db, &request_call, seconds, refusal) &&
				  prepare_call(db, &span_call, seconds, refusal) &&
				  prepare_call(db, &salvage_call, seconds, refusal);
	for (int i = 0; is_prepared && i < READING_COUNT; i++)
		is_prepared = prepare_call(db, &part_calls[i], seconds, refusal);
	if (!is_prepared)
	{
		refusal->status = MHD_HTTP_SERVICE_UNAVAILABLE;
		database_close(db);
	}
	db->has_prepared = is_prepared;
	return is_prepared;
}

/* Microseconds since 1970 as a timestamptz in binary, for add_time(). */
static uint64
binary_time(int64 microseconds)
{
	return pg_hton64(microseconds - POSTGRES_EPOCH);
}

static void
add_time(Parameters *parameters, const uint64 *time)
{
	add_bytes(parameters, (const char *) time, sizeof(*time));
}

static void
add_file(Parameters *parameters, const Batch *batch, Place place)
{
	add_bytes(parameters, batch->files.data + place.start, place.length);
}

static void
send_call(Pipeline *pipeline, const Call *call, Parameters *parameters)
{
	pipeline_add(pipeline, call->name, parameters);
	parameters_free(parameters);
}

static void
send_key(Pipeline *pipeline, const Entry *entry)
{
	Parameters parameters = {0};

	add_text(&parameters, config.store);
	add_bytes(&parameters, entry->key, sizeof(entry->key));
	send_call(pipeline, &request_call, &parameters);
}

static void
send_part(Pipeline *pipeline, const Entry *entry, const BatchPart *part)
{
	const Batch *batch = entry->batch;
	bool salvages = entry->salvages && part->reading == READ_SENTRY;
	uint64 at = binary_time(part->at / 1000);
	uint64 received = binary_time(batch->received / 1000);
	Parameters parameters = {0};

	add_text(&parameters, config.store);
	add_text(&parameters, part->format);
	add_text(&parameters, part->service);
	add_text(&parameters, part->kind);
	add_time(&parameters, part->at ? &at : NULL);
	add_time(&parameters, &received);
	add_text(&parameters, part->tags);
	add_text(&parameters, part->labels);
	add_text(&parameters, part->stated);
	add_text(&parameters, snapshots_names[part->snapshots]);
	add_file(&parameters, batch, part->earlier);
	add_file(&parameters, batch, part->file);
	send_call(pipeline, salvages ? &salvage_call : &part_calls[part->reading],
			  &parameters);
}

static void
send_span(Pipeline *pipeline, const RootSpan *span, bool follows_profile)
{
	uint64 start = binary_time(span->start);
	uint64 end = binary_time(span->end);
	Parameters parameters = {0};

	add_text(&parameters, config.store);
	add_text(&parameters, span->service);
	add_text(&parameters, span->trace_id);
	add_text(&parameters, span->span_id);
	add_text(&parameters, span->name);
	add_text(&parameters, span->op);
	add_time(&parameters, &start);
	add_time(&parameters, &end);
	add_text(&parameters, span->profiler_id);
	add_text(&parameters, span->thread_id);
	add_text(&parameters, span->release);
	add_text(&parameters, span->environment);
	add_text(&parameters, follows_profile ? "t" : "f");
	send_call(pipeline, &span_call, &parameters);
}

static bool
has_sentry_profile(const Batch *batch)
{
	for (int i = 0; i < batch->part_count; i++)
	{
		if (batch->parts[i].reading == READ_SENTRY)
			return true;
	}
	return false;
}

static void
send_entry(Pipeline *pipeline, const Entry *entry)
{
	const Batch *batch = entry->batch;
	bool has_profile = has_sentry_profile(batch);

	send_key(pipeline, entry);
	for (int i = 0; i < batch->part_count; i++)
		send_part(pipeline, entry, &batch->parts[i]);
	for (int i = 0; i < batch->span_count; i++)
		send_span(pipeline, &batch->spans[i], has_profile);
}

static void
note_part(Entry *entry, const BatchPart *part, const PGresult *result)
{
	if (part->reading == READ_ITEM)
		entry->items += get_count(result, 0, RESULT_STORED);
	else
		entry->profiles += get_count(result, 0, RESULT_STORED);
	if ((part->reading == READ_COUNTERS ||
		 part->snapshots == SNAPSHOTS_OF_TARGET) &&
		strcmp(PQgetvalue(result, 0, RESULT_RESTARTED), "t") == 0)
		entry->restarted = part->service;
	if (part->reading == READ_SENTRY && entry->salvages &&
		!PQgetisnull(result, 0, RESULT_REJECTION))
	{
		entry->salvaged++;
		refuse(&entry->salvage_cause, MHD_HTTP_UNPROCESSABLE_CONTENT, "%s",
			   PQgetvalue(result, 0, RESULT_REJECTION));
	}
	if (part->reading == READ_OTLP && !PQgetisnull(result, 0, RESULT_REJECTION))
	{
		entry->omission.profiles += get_count(result, 0, RESULT_REJECTED);
		refuse(&entry->omission.cause, MHD_HTTP_CONTENT_TOO_LARGE, "%s",
			   PQgetvalue(result, 0, RESULT_REJECTION));
	}
}

static void
note_result(const PGresult *result, void *argument)
{
	Awaited *awaited = argument;
	Entry *entry = awaited->first;
	const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	const Batch *batch;
	int index;

	/* A commit that fails has a result of its own. */
	if (entry == awaited->end)
		return;
	batch = entry->batch;
	index = entry->results++;
	if (index == 0)
	{
		entry->is_repeat = sqlstate && strcmp(sqlstate, UNIQUE_VIOLATION) == 0;
		entry->key_has_failed = has_failed(result);
	}
	else if (has_failed(result))
		return;
	else if (index <= batch->part_count)
		note_part(entry, &batch->parts[index - 1], result);
	else
		entry->spans += get_count(result, 0, RESULT_STORED);
	if (index == batch->part_count + batch->span_count)
		awaited->first++;
}

static int
compare_keys(const void *a, const void *b)
{
	return memcmp(((const Entry *) a)->key, ((const Entry *) b)->key,
				  BATCH_KEY_BYTES);
}

static bool
run_pipeline(Database *db, Entry *entries, int length, int seconds,
			 Refusal *refusal)
{
	Awaited awaited = {entries, entries + length};
	Pipeline pipeline = pipeline_begin(db, seconds, note_result, &awaited);

	for (int i = 0; i < length; i++)
		batch_key(entries[i].batch, entries[i].key);

	/* In order, so that transactions with the same keys do not deadlock. */
	qsort(entries, length, sizeof(Entry), compare_keys);
	for (int i = 0; i < length; i++)
		send_entry(&pipeline, &entries[i]);
	if (pipeline_finish(&pipeline))
		return true;
	session_refuse(db, refusal);

	/* A store that must be upgraded for one request still takes the others. */
	if (db->failure.sqlstate &&
		strcmp(db->failure.sqlstate, NOT_IN_PREREQUISITE_STATE) == 0)
		refusal->status = MHD_HTTP_BAD_GATEWAY;
	return false;
}

static void
report(const Entry *entry)
{
	counter_add(COUNT_STORED, entry->profiles);
	counter_add(COUNT_SPANS, entry->spans);
	counter_add(COUNT_OTHER_ITEMS, entry->items + entry->salvaged);
	counter_add(COUNT_DROPPED, entry->salvaged);
	if (entry->salvaged > 0)
		log_sparingly("kept a Sentry profile in other_items: %s",
					  entry->salvage_cause.message);
	*entry->batch->omission = entry->omission;
	if (entry->omission.profiles > 0)
	{
		counter_add(COUNT_DROPPED, entry->omission.profiles);
		log_sparingly("dropped some profiles of a request: %s",
					  entry->omission.cause.message);
	}
	if (entry->restarted)
	{
		counter_add(COUNT_SCRAPE_RESTARTS, 1);
		log_message(PG_LOG_INFO, "a target of \"%s\" has restarted",
					entry->restarted);
	}
}

static bool
insert_entries(Database *db, Entry *entries, int length, int seconds,
			   Refusal *refusal)
{
	seconds += GRACE_SECONDS;
	if (prepare(db, seconds, refusal) &&
		run_pipeline(db, entries, length, seconds, refusal))
	{
		for (int i = 0; i < length; i++)
			report(&entries[i]);
		return true;
	}

	/* The extension may have moved, which only a new session would notice. */
	if (refusal->status == MHD_HTTP_SERVICE_UNAVAILABLE)
		database_close(db);
	return false;
}

static bool
insert_alone(Database *db, Entry entry, int seconds, Refusal *refusal)
{
	if (insert_entries(db, &entry, 1, seconds, refusal))
		return true;
	counter_add(COUNT_REPEATED, entry.is_repeat);
	if (entry.key_has_failed && is_bad_input(refusal))
		refusal->status = MHD_HTTP_SERVICE_UNAVAILABLE;
	return entry.is_repeat;
}

bool
insert_batch(Database *db, const Batch *batch, int seconds, Refusal *refusal)
{
	bool salvages;
	Refusal cause;

	if (insert_alone(db, (Entry){batch}, seconds, refusal))
		return true;
	if (!is_bad_input(refusal))
		return false;
	if (!insert_rehearse(db, seconds, &cause))
	{
		/*
		 * The fault may be the session's, such as a plan that is now invalid.
		 */
		database_close(db);
		refusal->status = MHD_HTTP_BAD_GATEWAY;
		return false;
	}

	/* The database's fault may have ended just before the rehearsal. */
	salvages =
		has_sentry_profile(batch) && batch->part_count + batch->span_count > 1;
	return insert_alone(db, (Entry){batch, .salvages = salvages}, seconds,
						refusal);
}

bool
insert_together(Database *db, const Batch **batches, int count, int seconds)
{
	Entry entries[MAX_BATCHES_TOGETHER];
	Refusal ignored;

	for (int i = 0; i < count; i++)
		entries[i] = (Entry){batches[i]};
	return insert_entries(db, entries, count, seconds, &ignored);
}

bool
insert_probe(Database *db, int seconds, Refusal *refusal)
{
	bool is_stored;
	Batch batch;

	/* With a new key it has to write. */
	batch_init(&batch, wall_time());
	appendStringInfo(&batch.files, "%lld", (long long) batch.received);
	is_stored = insert_batch(db, &batch, seconds, refusal);
	batch_free(&batch);
	return is_stored;
}

bool
insert_rehearse(Database *db, int seconds, Refusal *refusal)
{
	static const char stacks[] = "main 1\n";
	Part part = {.format = "folded"};
	Refusal ignored;
	bool succeeds;
	Batch batch;

	batch_init(&batch, wall_time());
	part.at = batch.received;
	succeeds = batch_add_file(&batch, str_of(stacks), &part.file, refusal) &&
			   batch_add_part(&batch, &part, refusal) &&
			   prepare(db, seconds, refusal) &&
			   session_command(db, &(Statement){"BEGIN", .patience = {seconds}},
							   refusal) &&
			   run_pipeline(db, &(Entry){&batch}, 1, seconds, refusal);
	batch_free(&batch);
	if (!succeeds && db->failure.sqlstate)
		succeeds = strcmp(db->failure.sqlstate, CHECK_VIOLATION) == 0;
	if (!session_command(db, &(Statement){"ROLLBACK", .patience = {seconds}},
						 &ignored))
		database_close(db);
	return succeeds;
}
