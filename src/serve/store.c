/*
 * store.c
 *		The SQL that creates, fills and maintains the store.
 */
#include "serve/store.h"

#include "cli/resource.h"
#include "serve/config.h"
#include "serve/counters.h"
#include "serve/threads.h"

/* How much later than the database's own timeout we give up on it. */
#define GRACE_SECONDS 2

#define CREATE_SECONDS 60

/* clang-format off */

/*
 * One statement, and so one round trip and one transaction, for a batch.  Its
 * parameters are the key, the time received, the parts, the spans and the files.
 * %1$s is the extension's schema and %2$s the store.
 */
static const char insert_sql[] =
	"WITH parsed AS MATERIALIZED ("
	"  SELECT to_timestamp(0) + interval '1 microsecond' * nullif(at, 0) AS at, "
	"         coalesce(service, " RESOURCE_SERVICE("file.tags") ") AS service, "
	"         kind, "
	"         CASE WHEN format = 'otlp' THEN " RESOURCE_TAGS("file.tags")
	"              ELSE coalesce(said - 'event_id', '{}') "
	"         END || coalesce(part.tags, '{}') AS tags, "
	"         said ->> 'event_id' AS event_id, restarted, "
	"         CASE WHEN NOT restarted THEN difference "
	"              WHEN labels IS NULL THEN p "
	"              ELSE %1$s.profile_relabel(p, labels) END AS p "
	"  FROM jsonb_to_recordset($3) AS part ("
	"         start int, length int, earlier_start int, earlier_length int, "
	"         format text, service text, kind text, at bigint, tags jsonb, "
	"         labels jsonb) "
	"  CROSS JOIN %1$s.profile_parse_all(substr($5::bytea, start + 1, length), "
	"                                    format) AS file "

	/* Strings only: spelled out, a number such as 1e9999 is kilobytes long. */
	"  LEFT JOIN LATERAL ("
	"    SELECT jsonb_object_agg(key, value) AS said "
	"    FROM %1$s.profile_meta(p) AS meta, "
	"         LATERAL (VALUES ('event_id', meta -> 'event_id'), "
	"                 ('release', meta -> 'release'), "
	"                 ('environment', meta -> 'environment'), "
	"                 ('transaction', meta #> '{transactions,0,name}'), "
	"                 ('transaction', meta #> '{transaction,name}')"
	"         ) AS members (key, value) "
	"    WHERE format = 'sentry' AND jsonb_typeof(value) = 'string'"
	"  ) AS sentry ON true "

	/* While a process lives, no stack's count of allocations goes down. */
	"  LEFT JOIN LATERAL ("
	"    SELECT difference, "
	"           EXISTS (SELECT FROM %1$s.profile_stacks(difference, "
	"                                                   'alloc_objects'::text) "
	"                   WHERE weight < 0) AS restarted "
	"    FROM %1$s.profile_subtract(p, %1$s.profile_parse("
	"           substr($5::bytea, earlier_start + 1, earlier_length), format), "
	"           ARRAY['alloc_objects', 'alloc_space']) AS difference "
	"    WHERE earlier_length > 0 OFFSET 0"
	"  ) AS counters ON true "
	"  LIMIT " CppAsString2(MAX_BATCH_PROFILES) " + 1"

	/* Only now are OpenTelemetry's profiles and tags known. */
	"), excess AS ("
	"  SELECT CASE WHEN count(*) > " CppAsString2(MAX_BATCH_PROFILES)
	"              THEN 'the request has more than "
							CppAsString2(MAX_BATCH_PROFILES) " profiles' "
	"              WHEN max(octet_length(service)) > "
							CppAsString2(MAX_SERVICE_BYTES)
	"              THEN 'the name of a service has more than "
							CppAsString2(MAX_SERVICE_BYTES) " bytes' "
	"              WHEN max(octet_length(tags::text)) > "
							CppAsString2(MAX_TAGS_BYTES)
	"              THEN 'the tags of a profile have more than "
							CppAsString2(MAX_TAGS_BYTES) " bytes' "
	"              WHEN max((SELECT count(*) FROM jsonb_object_keys(tags))) > "
							CppAsString2(MAX_TAGS)
	"              THEN 'a profile has more than " CppAsString2(MAX_TAGS) " tags' "
	"         END AS fault "
	"  FROM parsed"

	"), first_time AS ("
	"  INSERT INTO %2$s.requests (key) "
	"  SELECT $1::bytea FROM excess WHERE fault IS NULL "
	"  ON CONFLICT DO NOTHING RETURNING true"

	"), new_profiles AS ("
	"  INSERT INTO %2$s.profiles (at, service, kind, tags, p) "
	"  SELECT coalesce(at, (%1$s.profile_info(p)).started_at, "
	"                  to_timestamp(0) + interval '1 microsecond' * $2::bigint), "
	"         service, kind, tags, p "
	"  FROM parsed WHERE EXISTS (TABLE first_time) RETURNING true"

	/* A transaction without a profiler belongs to the profile beside it. */
	"), new_spans AS ("
	"  INSERT INTO %2$s.spans (service, trace_id, span_id, name, op, at, "
	"                          duration, profiler_id, thread_id, tags) "
	"  SELECT service, trace_id, span_id, name, op, "
	"         to_timestamp(0) + interval '1 microsecond' * at, "
	"         interval '1 microsecond' * duration, "
	"         coalesce(profiler_id, (SELECT min(event_id) FROM parsed)), "
	"         thread_id, tags "
	"  FROM jsonb_to_recordset($4) AS span ("
	"         service text, trace_id text, span_id text, name text, op text, "
	"         at bigint, duration bigint, profiler_id text, thread_id text, "
	"         tags jsonb) "
	"  WHERE EXISTS (TABLE first_time) "
	"  ON CONFLICT DO NOTHING RETURNING true"
	") "
	"SELECT fault, (SELECT count(*) FROM first_time), "
	"       (SELECT count(*) FROM new_profiles), "
	"       (SELECT count(*) FROM new_spans), "
	"       (SELECT min(service) FROM parsed WHERE restarted) "
	"FROM excess";

/* clang-format on */

/* The columns of its result. */
enum
{
	RESULT_FAULT,
	RESULT_FIRST_TIME,
	RESULT_PROFILES,
	RESULT_SPANS,
	RESULT_RESTARTED,
};

char *
store_settings(int seconds)
{
	return psprintf("SET statement_timeout = '%ds'; SET lock_timeout = '2s'; "
					"SET plan_cache_mode = force_generic_plan; "
					"SET profile.max_input_size = '%lldB'",
					seconds, (long long) config.max_bytes);
}

static bool
connect_to_extension(Session *session, Refusal *refusal)
{
	if (!session_connect(session, refusal))
		return false;
	if (session->schema)
		return true;
	session_close(session);
	return refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
				  "the database does not have the extension \"profile\"");
}

/* Runs SQL that may name the extension's schema as %s, and the store as $1. */
static PGresult *
run_with_name(Session *session, const char *sql, Statement statement,
			  Refusal *refusal)
{
	char *text = psprintf(sql, session->schema);
	PGresult *result;

	statement.sql = text;
	statement.parameters =
		(Parameters){strstr(sql, "$1") != NULL, &config.store};
	result = session_run(session, &statement, refusal);
	pfree(text);
	return result;
}

static bool
create_extension(Session *session, Refusal *refusal)
{
	Refusal cause;
	PGresult *created =
		session_run(session,
					&(Statement){"DO $$BEGIN SET LOCAL search_path TO DEFAULT; "
								 "CREATE EXTENSION profile; END$$",
								 .seconds = CREATE_SECONDS},
					&cause);

	/* If that failed because another client was faster, all is well. */
	session_close(session);
	if (created)
		log_message(PG_LOG_INFO, "created extension \"profile\"");
	PQclear(created);
	if (connect_to_extension(session, refusal))
		return true;
	return created == NULL &&
		   refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
				  "could not create the extension \"profile\": %s",
				  cause.message);
}

static bool
find_store(Session *session, bool *exists, Refusal *refusal)
{
	PGresult *found = run_with_name(
		session,
		"SELECT to_regclass(quote_ident($1) || '.requests') IS NOT NULL, "
		"       extversion = '1.0' "
		"FROM pg_extension WHERE extname = 'profile'",
		(Statement){.binary_result = true, .seconds = CREATE_SECONDS}, refusal);
	bool is_current;

	if (found == NULL)
		return false;
	is_current = PQntuples(found) == 1 && !get_boolean(found, 0, 1);
	*exists = is_current && get_boolean(found, 0, 0);
	PQclear(found);
	if (is_current)
		return true;
	session_close(session);
	return refuse(refusal, MHD_HTTP_SERVICE_UNAVAILABLE,
				  "the extension is too old for a store: have its owner run "
				  "ALTER EXTENSION profile UPDATE");
}

bool
store_create(Session *session, Refusal *refusal)
{
	PGresult *created;
	Refusal ignored;
	bool exists;

	if (!session_connect(session, refusal) ||
		(session->schema == NULL && !create_extension(session, refusal)) ||
		!find_store(session, &exists, refusal))
		return false;
	if (exists)
		return true;
	created = run_with_name(session, "SELECT %s.profile_create_store($1::text)",
							(Statement){.seconds = CREATE_SECONDS}, refusal);
	if (created == NULL)
		return find_store(session, &exists, &ignored) && exists;
	PQclear(created);
	log_message(PG_LOG_INFO, "created store \"%s\"", config.store);
	return true;
}

static PGresult *
run_insert(Session *session, const Batch *batch, int seconds, Refusal *refusal)
{
	char key[BATCH_KEY_BYTES];
	char received[32];
	const char *values[] = {key, received, batch->parts.data, batch->spans.data,
							batch->files.data};
	int lengths[] = {sizeof(key), 0, 0, 0, batch->files.len};
	int is_binary[] = {true, false, false, false, true};
	PGresult *result;
	char *sql = NULL;

	if (!connect_to_extension(session, refusal))
		return NULL;
	if (!session->has_prepared)
		sql = psprintf(insert_sql, session->schema, session->store);
	batch_key(batch, key);
	snprintf(received, sizeof(received), "%lld",
			 (long long) batch->received / 1000);
	result =
		session_run(session,
					&(Statement){sql,
								 {lengthof(values), values, lengths, is_binary},
								 .prepare = true,
								 .seconds = seconds + GRACE_SECONDS},
					refusal);
	free(sql);

	/* The extension may have moved, which only a new session would notice. */
	if (result == NULL && refusal->status == MHD_HTTP_SERVICE_UNAVAILABLE)
		session_close(session);
	return result;
}

static int64
count_in(const PGresult *result, int column)
{
	return strtoll(PQgetvalue(result, 0, column), NULL, 10);
}

bool
store_insert(Session *session, const Batch *batch, int seconds,
			 Refusal *refusal)
{
	PGresult *result = run_insert(session, batch, seconds, refusal);
	bool is_stored = result && PQgetisnull(result, 0, RESULT_FAULT);

	if (is_stored)
	{
		count(COUNT_REPEATED, 1 - count_in(result, RESULT_FIRST_TIME));
		count(COUNT_STORED, count_in(result, RESULT_PROFILES));
		count(COUNT_SPANS, count_in(result, RESULT_SPANS));
		if (!PQgetisnull(result, 0, RESULT_RESTARTED))
		{
			count(COUNT_SCRAPE_RESTARTS, 1);
			log_message(PG_LOG_INFO, "a target of \"%s\" has restarted",
						PQgetvalue(result, 0, RESULT_RESTARTED));
		}
	}
	else if (result)
		refuse(refusal, MHD_HTTP_CONTENT_TOO_LARGE, "%s",
			   PQgetvalue(result, 0, RESULT_FAULT));
	PQclear(result);
	return is_stored;
}

bool
store_probe(Session *session, int seconds, Refusal *refusal)
{
	PGresult *result;
	Batch batch;

	/* With a new key it has to write. */
	batch_init(&batch, wall_time());
	appendStringInfo(&batch.files, "%lld", (long long) batch.received);
	result = run_insert(session, &batch, seconds, refusal);
	batch_free(&batch);
	PQclear(result);
	return result != NULL;
}

static bool
is_abandoned(const void *unused)
{
	return is_stopping();
}

bool
store_maintain(Session *session, Refusal *refusal)
{
	PGresult *result;

	if (!connect_to_extension(session, refusal))
		return false;
	result = run_with_name(
		session, "CALL %s.profile_maintain($1::text, full_batches => true)",
		(Statement){.is_abandoned = is_abandoned}, refusal);
	PQclear(result);
	return result != NULL;
}
