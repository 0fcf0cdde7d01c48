/*
 * scrape.c
 *		Pulls profiles from Go programs that serve net/http/pprof.
 *
 * A round takes the heap, the goroutines, and a CPU profile that lasts until
 * the next round.
 *
 * The heap's alloc_ metrics count from the start of the process, so each is
 * stored less the one before.  Where that is negative, the process has
 * restarted and the new one is stored whole; see insert.c.  Where we cannot
 * know what came before, at first and after the target was unreachable, a
 * profile is stored less itself: with what is in use, and no allocations.
 */

#include <curl/curl.h>

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/protocols/scrape.h"
#include "pgprofile/serve/threads.h"
#include "pgprofile/serve/delivery/workers.h"

#define PPROF_PATH "/debug/pprof"
#define CONNECT_SECONDS 5L

typedef struct Target
{
	struct Target *next;
	char *service;
	char *base;		/* up to PPROF_PATH; may hold a password */
	char *instance; /* HOST:PORT */

	CURL *curl;
	StringInfoData body;
	StringInfoData earlier_heap; /* empty if it is unknown */
	int64 earlier_time;
} Target;

static Target *targets;

static void
add_target(const char *text)
{
	const char *equals = strchr(text, '=');
	Target *target = pg_malloc0(sizeof(Target));
	CURLU *url = curl_url();
	char *scheme, *host, *port;
	char *end;

	if (equals == NULL || equals == text || equals - text > MAX_SERVICE_BYTES ||
		strpbrk(equals, "?#") ||
		curl_url_set(url, CURLUPART_URL, equals + 1, 0) != CURLUE_OK ||
		curl_url_get(url, CURLUPART_SCHEME, &scheme, 0) != CURLUE_OK ||
		(strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0) ||
		curl_url_get(url, CURLUPART_HOST, &host, 0) != CURLUE_OK ||
		curl_url_get(url, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) !=
			CURLUE_OK)
		usage_error("--scrape needs SERVICE=URL, such as "
					"shop=http://127.0.0.1:6060");
	target->service = pnstrdup(text, equals - text);
	target->instance = psprintf("%s:%s", host, port);
	target->base = pg_strdup(equals + 1);
	end = strstr(target->base, PPROF_PATH);
	if (end == NULL)
		end = strchr(target->base, '\0');
	while (end[-1] == '/')
		end--;
	*end = '\0';
	target->next = targets;
	targets = target;

	curl_free(scheme);
	curl_free(host);
	curl_free(port);
	curl_url_cleanup(url);
}

void
scrape_prepare(void)
{
	if (config.scrapes.head &&
		curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		pg_fatal("could not initialize libcurl");
	for (SimpleStringListCell *c = config.scrapes.head; c; c = c->next)
		add_target(c->val);
}

static size_t
on_data(char *data, size_t one, size_t size, void *buffer)
{
	StringInfo body = buffer;

	if (body->len + size > config.max_bytes)
		return 0;
	appendBinaryStringInfo(body, data, size);
	return size;
}

static int
on_progress(void *unused, curl_off_t a, curl_off_t b, curl_off_t c,
			curl_off_t d)
{
	return is_stopping();
}

/* Into target->body. */
static bool
fetch(Target *target, const char *path)
{
	char *url = psprintf("%s" PPROF_PATH "/%s", target->base, path);
	long status = 0;
	CURLcode code;

	resetStringInfo(&target->body);
	curl_easy_setopt(target->curl, CURLOPT_URL, url);
	code = curl_easy_perform(target->curl);
	curl_easy_getinfo(target->curl, CURLINFO_RESPONSE_CODE, &status);
	pfree(url);
	if (code == CURLE_OK && status == MHD_HTTP_OK)
		return true;
	if (is_stopping())
		return false;

	count(COUNT_SCRAPE_FAILURES, 1);
	if (code == CURLE_OK)
		log_sparingly("could not scrape %s of %s: status %ld: %.200s", path,
					  target->instance, status, target->body.data);
	else
	{
		log_sparingly("could not scrape %s of %s: %s", path, target->instance,
					  code == CURLE_WRITE_ERROR ? "it exceeds --max-size"
												: curl_easy_strerror(code));
		resetStringInfo(&target->earlier_heap);
	}
	return false;
}

typedef struct Scraped
{
	Part *part;
	const StringInfoData *file;
	const StringInfoData *earlier; /* or NULL */
} Scraped;

static bool
read_scraped(void *argument, Batch *batch, Refusal *refusal)
{
	Scraped *s = argument;

	return batch_add_file(batch, bytes_in(s->file), &s->part->file, refusal) &&
		   (s->earlier == NULL || batch_add_file(batch, bytes_in(s->earlier),
												 &s->part->earlier, refusal)) &&
		   batch_add_part(batch, s->part, refusal);
}

/* Stores target->body, less an earlier one if that is given. */
static bool
store(Target *target, const char *kind, int64 at, const StringInfoData *earlier)
{
	Part part = {.reading = earlier ? READ_COUNTERS : READ_FILE,
				 .format = "pprof",
				 .service = target->service,
				 .kind = kind,
				 .at = at,
				 .tags = json_pack("{ss}", "instance", target->instance)};
	Scraped scraped = {&part, &target->body, earlier};
	Refusal refusal;
	Batch batch;
	bool is_stored = submit_batch(read_scraped, &scraped, &batch, &refusal);

	batch_free(&batch);
	json_decref(part.tags);
	if (!is_stored)
	{
		count(COUNT_DROPPED, 1);
		log_sparingly("dropped the %s profile of %s: %s", kind,
					  target->instance, refusal.message);
	}
	return is_stored;
}

static void
store_heap(Target *target, int64 now)
{
	StringInfo earlier = &target->earlier_heap;
	bool is_stored = earlier->len > 0
						 ? store(target, "heap", target->earlier_time, earlier)
						 : store(target, "heap", now, &target->body);

	resetStringInfo(earlier);
	if (is_stored)
		appendBinaryStringInfo(earlier, target->body.data, target->body.len);
	target->earlier_time = wall_time();
}

static void *
scrape(void *argument)
{
	Target *target = argument;
	CURL *curl = target->curl = curl_easy_init();
	char *cpu = psprintf("profile?seconds=%d", config.scrape_seconds);
	double next_round;

	if (curl == NULL)
		pg_fatal("out of memory");
	initStringInfo(&target->body);
	initStringInfo(&target->earlier_heap);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "pgprofile/" PGPROFILE_VERSION);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT,
					 (long) config.scrape_seconds + config.timeout_seconds);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &target->body);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);

	do
	{
		int64 now = wall_time();

		next_round = steady_time() + config.scrape_seconds;
		if (fetch(target, "heap"))
			store_heap(target, now);
		if (fetch(target, "goroutine"))
			store(target, "goroutines", now, NULL);
		now = wall_time();
		if (fetch(target, cpu))
			store(target, "cpu", now, NULL);
	} while (rest(next_round - steady_time()));

	curl_easy_cleanup(curl);
	pfree(cpu);
	return NULL;
}

void
scrape_start(void)
{
	for (Target *target = targets; target; target = target->next)
		start_thread(scrape, target);
}
