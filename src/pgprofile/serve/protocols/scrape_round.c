/*
 * scrape_round.c
 *		The requests to one target.
 *
 * Go counts allocations and contention from the start of the process.  They
 * are passed on as they are, and the store takes the differences.
 */
#include "pgprofile/serve/protocols/scrape_round.h"

#include "formats/pprof/schema.h"
#include "pgprofile/common/clock.h"
#include "pgprofile/serve/config.h"
#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/http/outgoing.h"
#include "pgprofile/serve/protocols/message.h"
#include "pgprofile/serve/protocols/scrape_queue.h"

#define CONNECT_SECONDS 5L

/* A larger profile is taken to have samples, without a look. */
#define MAX_EMPTY_PROFILE_BYTES 65536

typedef struct Endpoint
{
	const char *path;
	const char *kind;
	bool has_counters;
	bool is_optional; /* empty, unless the program has turned it on */
} Endpoint;

static const Endpoint endpoints[] = {
	{"heap", "heap", .has_counters = true},
	{"goroutine", "goroutines"},
	{"mutex", "mutex", .has_counters = true, .is_optional = true},
	{"block", "block", .has_counters = true, .is_optional = true},
	{"profile", "cpu"},
};

#define ENDPOINT_COUNT ((int) lengthof(endpoints))
#define CPU_ENDPOINT (ENDPOINT_COUNT - 1)

struct Scraper
{
	Target target;
	CURLM *multi;
	CURL *curl;
	double due; /* when the next round may begin */

	/* The request in progress.  Between rounds, arriving is NULL. */
	int endpoint;
	Scraped *arriving;

	/* What each endpoint last answered. */
	bool is_lacking[ENDPOINT_COUNT];
	bool was_empty[ENDPOINT_COUNT];
	int64 answered_at[ENDPOINT_COUNT]; /* 0 unless the last round got it */
};

static size_t
on_data(char *data, size_t one, size_t size, void *argument)
{
	Scraper *s = argument;

	return scraped_append(s->arriving, (Str){data, size}) ? size : 0;
}

Scraper *
scraper_create(CURLM *multi, const Target *target, double due)
{
	Scraper *s = pg_malloc(sizeof(Scraper));
	CURL *curl = outgoing_handle(config.scrape_proxy);

	*s = (Scraper){target_copy(target), multi, curl, due};
	curl_easy_setopt(curl, CURLOPT_PRIVATE, s);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, s);
	return s;
}

void
scraper_free(Scraper *s)
{
	if (s->arriving)
	{
		curl_multi_remove_handle(s->multi, s->curl);
		scraped_free(s->arriving);
	}
	curl_easy_cleanup(s->curl);
	target_free(&s->target);
	pfree(s);
}

const Target *
scraper_target(const Scraper *s)
{
	return &s->target;
}

void
scraper_relabel(Scraper *s, const Target *target)
{
	target_free(&s->target);
	s->target = target_copy(target);
	memset(s->was_empty, 0, sizeof(s->was_empty));
}

static void
begin_request(Scraper *s, int endpoint)
{
	int seconds = endpoint == CPU_ENDPOINT ? config.scrape_seconds : 0;
	StringInfoData url;

	initStringInfo(&url);
	appendStringInfo(&url, "%s" PPROF_PATH "/%s", s->target.url,
					 endpoints[endpoint].path);
	if (seconds > 0)
		appendStringInfo(&url, "?seconds=%d", seconds);
	s->endpoint = endpoint;
	s->arriving = scraped_create(&s->target, endpoints[endpoint].kind);

	/*
	 * Like a CPU profile, a difference is dated by the start of its interval.
	 */
	if (endpoints[endpoint].has_counters && s->answered_at[endpoint] != 0)
		s->arriving->at = s->answered_at[endpoint];
	s->answered_at[endpoint] = 0;
	curl_easy_setopt(s->curl, CURLOPT_TIMEOUT,
					 (long) seconds + config.timeout_seconds);
	if (curl_easy_setopt(s->curl, CURLOPT_URL, url.data) != CURLE_OK ||
		curl_multi_add_handle(s->multi, s->curl) != CURLM_OK)
		pg_fatal("out of memory");
	pfree(url.data);
}

void
scraper_tick(Scraper *s, double now)
{
	if (s->arriving || now < s->due)
		return;
	s->due = now + config.scrape_seconds;
	begin_request(s, 0);
}

/* Whether a file is a whole pprof message without samples. */
static bool
is_empty_profile(const StringInfoData *file)
{
	int64 room = MAX_EMPTY_PROFILE_BYTES;
	StringInfoData unpacked;
	Refusal refusal;
	MessageField field;
	Str message;
	bool is_empty;

	initStringInfo(&unpacked);
	is_empty = unpack_file(str_of_buffer(file), &unpacked, &room, &refusal);
	message = str_of_buffer(&unpacked);
	while (is_empty && message_next(&message, &field))
		is_empty = field.number != PPROF_SAMPLE;
	pfree(unpacked.data);
	return is_empty && message.len == 0;
}

/*
 * Most programs never turn on the optional profiles, and should not get rows
 * for them in every round.  The first empty one is stored, because the next
 * difference is taken from it.
 */
static bool
is_empty_again(Scraper *s, const Scraped *scraped)
{
	bool was_empty = s->was_empty[s->endpoint];

	s->was_empty[s->endpoint] =
		endpoints[s->endpoint].is_optional && is_empty_profile(&scraped->file);
	return was_empty && s->was_empty[s->endpoint];
}

static void
note_failure(const Scraper *s, const char *cause)
{
	counter_add(COUNT_SCRAPE_FAILURES, 1);
	log_sparingly("could not scrape %s of %s: %s", endpoints[s->endpoint].path,
				  s->target.address, cause);
}

/* A target may lack some profiles.  If it lacks all, its URL is wrong. */
static void
note_lack(Scraper *s)
{
	bool lacks_all = s->endpoint == CPU_ENDPOINT;

	if (!s->is_lacking[s->endpoint])
		log_message(PG_LOG_INFO, "%s has no " PPROF_PATH "/%s",
					s->target.address, endpoints[s->endpoint].path);
	s->is_lacking[s->endpoint] = true;
	for (int i = 0; i < ENDPOINT_COUNT; i++)
		lacks_all &= s->is_lacking[i];
	if (lacks_all)
		note_failure(s, "it serves no profile under " PPROF_PATH);
}

/* Returns whether the answer is a profile to store. */
static bool
check_answer(Scraper *s, const Scraped *scraped, CURLcode code)
{
	long status = 0;
	Refusal cause;

	curl_easy_getinfo(s->curl, CURLINFO_RESPONSE_CODE, &status);
	if (status == MHD_HTTP_NOT_FOUND || status == MHD_HTTP_NOT_IMPLEMENTED)
	{
		note_lack(s);
		return false;
	}
	s->is_lacking[s->endpoint] = false;
	if (code != CURLE_OK)
		note_failure(s, scraped->fault ? scraped->fault
									   : curl_easy_strerror(code));
	else if (status != MHD_HTTP_OK)
	{
		refuse(&cause, 0, "status %ld: %.200s", status, scraped->file.data);
		note_failure(s, cause.message);
	}
	else
	{
		s->answered_at[s->endpoint] = wall_time();
		return !is_empty_again(s, scraped);
	}
	return false;
}

/* Whether a request failed before it was sent, as the round's others would. */
static bool
is_unreachable(CURL *curl, CURLcode code)
{
	long sent = 0;

	curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent);
	return code != CURLE_OK && sent == 0;
}

void
scraper_continue(CURL *curl, CURLcode code)
{
	Scraper *s;

	curl_easy_getinfo(curl, CURLINFO_PRIVATE, (char **) &s);
	curl_multi_remove_handle(s->multi, curl);
	if (check_answer(s, s->arriving, code))
		scrape_queue_add(s->arriving);
	else
		scraped_free(s->arriving);
	s->arriving = NULL;
	if (is_unreachable(curl, code))
		memset(s->answered_at, 0, sizeof(s->answered_at));
	else if (s->endpoint + 1 < ENDPOINT_COUNT)
		begin_request(s, s->endpoint + 1);
}
