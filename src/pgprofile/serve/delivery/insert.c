/*
 * insert.c
 *		Puts a batch into the store.
 *
 * A batch is a pipeline of prepared statements: one for its key, which fails if
 * the store has that already, then one for each part and each span.  A single
 * statement for all cases would cost more to start than a profile does to read.
 */
#include "pgprofile/serve/delivery/insert.h"

#include "pgprofile/common/resource.h"
#include "pgprofile/serve/config.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/delivery/store.h"
#include "pgprofile/serve/threads.h"

/* How much later than the database's own timeout we give up on it. */
#define GRACE_SECONDS 2

#define UNIQUE_VIOLATION "23505"

/* clang-format off */

/* In all of these, @EXT is the extension's schema and @STORE the store. */

#define TIME(microseconds) \
	"(to_timestamp(0) + interval '1 microsecond' * " microseconds ")"

#define LIMIT(amount, most, what) \
	" WHEN " amount " > " CppAsString2(most) \
	" THEN '" what " exceeds the limit of " CppAsString2(most) "'"

/* Strings only: spelled out, a number such as 1e9999 is kilobytes long. */
#define STRING_AT(path) \
	"CASE WHEN jsonb_typeof(meta #> '{" path "}') = 'string' " \
	"THEN meta #>> '{" path "}' END"

/* $1 is the file, then come format, service, kind, tags, at and received. */
#define PART(name, last_type) \
	"PREPARE " name " (bytea, text, text, text, jsonb, bigint, bigint, " \
	last_type ") AS "

#define INSERT_PROFILES(service, tags, p) \
	"INSERT INTO @STORE.profiles (at, service, kind, tags, p) " \
	"SELECT coalesce(" TIME("$6") ", (@EXT.profile_info(" p ")).started_at, " \
	TIME("$7") "), " service ", $4, " tags ", " p " "

#define GIVEN_SERVICE "coalesce($3, " UNKNOWN_SERVICE ")"

#define TAGS_SIZE_LIMIT \
	LIMIT("octet_length(tags::text)", MAX_TAGS_BYTES, "size in bytes of the tags")

static const char *const statements[] = {
	/* It forgets the event of an earlier batch in the transaction. */
	"PREPARE request (bytea) AS INSERT INTO @STORE.requests (key) SELECT $1 "
	"WHERE set_config('pgprofile.event_id', '', true) IS NOT NULL",

	PART("file", "text")
	INSERT_PROFILES(GIVEN_SERVICE, "$5", "p")
	"FROM @EXT.profile_parse_all($1, $2)",

	PART("labelled", "jsonb")
	INSERT_PROFILES(GIVEN_SERVICE, "$5", "labelled")
	"FROM @EXT.profile_parse_all($1, $2), @EXT.profile_relabel(p, $8) AS labelled",

	PART("otlp", "text")
	INSERT_PROFILES("service", "tags", "p")
	"FROM (SELECT p, coalesce($3, " RESOURCE_SERVICE("tags") ") AS service, "
			RESOURCE_TAGS("tags") " AS tags "
	"      FROM @EXT.profile_parse_all($1, $2) OFFSET 0) AS resource "
	"WHERE @EXT.profile_store_refuse(CASE"
		LIMIT("octet_length(service)", MAX_SERVICE_BYTES,
			  "size in bytes of a service''s name")
		LIMIT("(SELECT count(*) FROM jsonb_object_keys(tags))", MAX_TAGS,
			  "number of tags")
		TAGS_SIZE_LIMIT
	"  END) IS NULL",

	/* It leaves its id for a transaction in the same envelope. */
	PART("sentry", "text")
	INSERT_PROFILES("$3", "tags", "p")
	"FROM @EXT.profile_parse($1, $2) AS p, @EXT.profile_meta(p) AS meta, "
	"     jsonb_strip_nulls(jsonb_build_object("
	"       'release', " STRING_AT("release") ", "
	"       'environment', " STRING_AT("environment") ", "
	"       'transaction', coalesce(" STRING_AT("transaction,name") ", "
									  STRING_AT("transactions,0,name") "))) AS tags "
	"WHERE @EXT.profile_store_refuse(CASE" TAGS_SIZE_LIMIT " END) IS NULL "
	"  AND set_config('pgprofile.event_id', "
	"        left(coalesce(" STRING_AT("event_id") ", ''), 256), true) IS NOT NULL",

	/* While a process lives, no stack's count of allocations goes down. */
	PART("counters", "bytea")
	"WITH heap AS ("
	"  SELECT CASE WHEN restarted THEN later ELSE gain END AS p, restarted "
	"  FROM @EXT.profile_parse($1, $2) AS later, "
	"       @EXT.profile_subtract(later, @EXT.profile_parse($8, $2), "
	"                             ARRAY['alloc_objects', 'alloc_space']) AS gain, "
	"       LATERAL (SELECT count(*) > 0 AS restarted "
	"                FROM @EXT.profile_stacks(gain, 'alloc_objects'::text) "
	"                WHERE weight < 0) AS losses"
	"), stored AS (" INSERT_PROFILES("$3", "$5", "p") "FROM heap) "
	"SELECT CASE WHEN restarted THEN $3 END AS restarted FROM heap",

	"PREPARE span (text, text, text, text, text, bigint, bigint, text, text, jsonb) AS "
	"INSERT INTO @STORE.spans (service, trace_id, span_id, name, op, at, duration, "
	"                        profiler_id, thread_id, tags) "
	"VALUES ($1, $2, $3, $4, $5, " TIME("$6") ", interval '1 microsecond' * $7, "
	"        coalesce($8, nullif(current_setting('pgprofile.event_id', true), '')), "
	"        $9, $10) "
	"ON CONFLICT DO NOTHING",
};

/* clang-format on */

/* A batch in a pipeline, and what its results say. */
typedef struct Entry
{
	const Batch *batch;
	char key[BATCH_KEY_BYTES];
	size_t parts;
	size_t statements;

	size_t results; /* seen so far */
	int64 profiles;
	int64 spans;
	bool is_repeat;
	char restarted[MAX_SERVICE_BYTES + 1];
} Entry;

/* The entries whose results are still to come. */
typedef struct Awaited
{
	Entry *first;
	Entry *end;
} Awaited;

char *
insert_settings(int seconds)
{
	return psprintf("SET statement_timeout = '%ds'; SET lock_timeout = '2s'; "
					"SET plan_cache_mode = force_generic_plan; "
					"SET profile.max_input_size = '%lldB'",
					seconds, (long long) config.max_bytes);
}

static char *
with_names(const char *template, const Session *session)
{
	StringInfoData sql;
	const char *mark;

	initStringInfo(&sql);
	while ((mark = strchr(template, '@')) != NULL)
	{
		appendBinaryStringInfo(&sql, template, mark - template);
		appendStringInfoString(&sql, mark[1] == 'E' ? session->schema
													: session->store);
		template = strchr(mark, '.');
	}
	appendStringInfoString(&sql, template);
	return sql.data;
}

static bool
prepare(Session *session, int seconds, Refusal *refusal)
{
	if (!store_connect(session, refusal))
		return false;
	for (size_t i = 0; i < lengthof(statements) && !session->has_prepared; i++)
	{
		char *sql = with_names(statements[i], session);
		PGresult *result = session_run(
			session, &(Statement){sql, .seconds = seconds}, refusal);

		pfree(sql);
		if (result == NULL)
		{
			refusal->status = MHD_HTTP_SERVICE_UNAVAILABLE;
			return false;
		}
		PQclear(result);
	}
	session->has_prepared = true;
	return true;
}

/*
 * A member as a parameter, in new memory: NULL, a string's text, or else JSON.
 */
static char *
parameter_at(const json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);

	if (json_is_string(value))
		return pg_strdup(json_string_value(value));
	return value ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
}

static Bytes
file_at(const Batch *batch, const json_t *part, const char *key)
{
	int start = 0;
	int length = 0;

	json_unpack(json_object_get(part, key), "[ii]", &start, &length);
	if (start < 0 || length < 0 || length > batch->files.len - start)
		start = length = 0;
	return (Bytes){batch->files.data + start, length};
}

static void
add_part(Session *session, const Batch *batch, const json_t *part)
{
	const char *reading = json_string_value(json_object_get(part, "reading"));
	Bytes file = file_at(batch, part, "file");
	Bytes earlier = file_at(batch, part, "earlier");
	char *texts[] = {parameter_at(part, "format"),
					 parameter_at(part, "service"),
					 parameter_at(part, "kind"),
					 parameter_at(part, "tags"),
					 parameter_at(part, "at"),
					 psprintf("%lld", (long long) batch->received / 1000),
					 parameter_at(part, "labels")};
	const char *values[1 + lengthof(texts)] = {file.data};
	int lengths[lengthof(values)] = {file.length};
	int is_binary[lengthof(values)] = {true};
	const int last = lengthof(texts);

	memcpy(values + 1, texts, sizeof(texts));
	if (earlier.length > 0)
	{
		values[last] = earlier.data;
		lengths[last] = earlier.length;
		is_binary[last] = true;
	}
	pipeline_add(session, reading ? reading : "file",
				 &(Parameters){lengthof(values), values, lengths, is_binary});
	for (size_t i = 0; i < lengthof(texts); i++)
		free(texts[i]);
}

static void
add_span(Session *session, const json_t *span)
{
	static const char *const keys[] = {
		"service", "trace_id", "span_id",	  "name",	   "op",
		"at",	   "duration", "profiler_id", "thread_id", "tags"};
	char *values[lengthof(keys)];

	for (size_t i = 0; i < lengthof(keys); i++)
		values[i] = parameter_at(span, keys[i]);
	pipeline_add(session, "span",
				 &(Parameters){lengthof(values), (const char **) values});
	for (size_t i = 0; i < lengthof(keys); i++)
		free(values[i]);
}

static void
add_entry(Session *session, Entry *entry)
{
	json_t *parts = json_loads(entry->batch->parts.data, 0, NULL);
	json_t *spans = json_loads(entry->batch->spans.data, 0, NULL);

	pipeline_add(session, "request",
				 &(Parameters){1, &(const char *){entry->key},
							   &(int){sizeof(entry->key)}, &(int){true}});
	entry->parts = json_array_size(parts);
	entry->statements = 1 + entry->parts + json_array_size(spans);
	for (size_t i = 0; i < entry->parts; i++)
		add_part(session, entry->batch, json_array_get(parts, i));
	for (size_t i = 0; i < json_array_size(spans); i++)
		add_span(session, json_array_get(spans, i));
	json_decref(parts);
	json_decref(spans);
}

static void
note_result(const PGresult *result, void *argument)
{
	Awaited *awaited = argument;
	Entry *entry = awaited->first;
	const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	int64 rows = strtoll(PQcmdTuples((PGresult *) result), NULL, 10);

	/* A commit that fails has a result of its own. */
	if (entry == awaited->end)
		return;
	if (entry->results == 0)
		entry->is_repeat = state && strcmp(state, UNIQUE_VIOLATION) == 0;
	else if (entry->results <= entry->parts)
		entry->profiles += rows;
	else
		entry->spans += rows;
	if (PQntuples(result) > 0)
		strlcpy(entry->restarted, PQgetvalue(result, 0, 0),
				sizeof(entry->restarted));
	if (++entry->results == entry->statements)
		awaited->first++;
}

static int
compare_keys(const void *a, const void *b)
{
	return memcmp(((const Entry *) a)->key, ((const Entry *) b)->key,
				  BATCH_KEY_BYTES);
}

static bool
run_pipeline(Session *session, Entry *entries, int length, int seconds,
			 Refusal *refusal)
{
	for (int i = 0; i < length; i++)
		batch_key(entries[i].batch, entries[i].key);

	/* In order, so that transactions with the same keys do not deadlock. */
	qsort(entries, length, sizeof(Entry), compare_keys);
	for (int i = 0; i < length; i++)
		add_entry(session, &entries[i]);
	return pipeline_finish(session, seconds, note_result,
						   &(Awaited){entries, entries + length}, refusal);
}

static void
report(const Entry *entry)
{
	count(COUNT_STORED, entry->profiles);
	count(COUNT_SPANS, entry->spans);
	if (entry->restarted[0] != '\0')
	{
		count(COUNT_SCRAPE_RESTARTS, 1);
		log_message(PG_LOG_INFO, "a target of \"%s\" has restarted",
					entry->restarted);
	}
}

static bool
insert_entries(Session *session, Entry *entries, int length, int seconds,
			   Refusal *refusal)
{
	seconds += GRACE_SECONDS;
	if (prepare(session, seconds, refusal) &&
		run_pipeline(session, entries, length, seconds, refusal))
	{
		for (int i = 0; i < length; i++)
			report(&entries[i]);
		return true;
	}

	/* The extension may have moved, which only a new session would notice. */
	if (refusal->status == MHD_HTTP_SERVICE_UNAVAILABLE)
		session_close(session);
	return false;
}

bool
insert_batch(Session *session, const Batch *batch, int seconds,
			 Refusal *refusal)
{
	Entry entry = {batch};

	if (insert_entries(session, &entry, 1, seconds, refusal))
		return true;
	count(COUNT_REPEATED, entry.is_repeat);
	return entry.is_repeat;
}

bool
insert_together(Session *session, const Batch **batches, int count, int seconds)
{
	Entry entries[MAX_BATCHES_TOGETHER];
	Refusal ignored;

	for (int i = 0; i < count; i++)
		entries[i] = (Entry){batches[i]};
	return insert_entries(session, entries, count, seconds, &ignored);
}

bool
insert_probe(Session *session, int seconds, Refusal *refusal)
{
	bool is_stored;
	Batch batch;

	/* With a new key it has to write. */
	batch_init(&batch, wall_time());
	appendStringInfo(&batch.files, "%lld", (long long) batch.received);
	is_stored = insert_batch(session, &batch, seconds, refusal);
	batch_free(&batch);
	return is_stored;
}

static bool
run_command(Session *session, const char *sql, int seconds, Refusal *refusal)
{
	PGresult *result =
		session_run(session, &(Statement){sql, .seconds = seconds}, refusal);

	PQclear(result);
	return result != NULL;
}

bool
insert_rehearse(Session *session, int seconds, Refusal *refusal)
{
	static const char stacks[] = "main 1\n";
	Part part = {.format = "folded"};
	Refusal ignored;
	bool succeeds;
	Batch batch;

	batch_init(&batch, wall_time());
	part.at = batch.received;
	succeeds = batch_add_file(&batch, (Bytes){stacks, strlen(stacks)},
							  &part.file, refusal) &&
			   batch_add_part(&batch, &part, refusal) &&
			   prepare(session, seconds, refusal) &&
			   run_command(session, "BEGIN", seconds, refusal) &&
			   run_pipeline(session, &(Entry){&batch}, 1, seconds, refusal);
	batch_free(&batch);
	if (!run_command(session, "ROLLBACK", seconds, &ignored))
		session_close(session);
	return succeeds;
}
