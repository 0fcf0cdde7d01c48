/*
 * scrape.c
 *		Pulls profiles from Go programs that serve net/http/pprof.
 *
 * One thread makes the requests to all targets, through libcurl's multi
 * interface.  This file runs that thread, and keeps one Scraper for each target
 * as the files of targets change.
 */
#include "pgprofile/serve/protocols/scrape.h"

#include <stdatomic.h>
#include <sys/resource.h>

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/protocols/scrape_file.h"
#include "pgprofile/serve/protocols/scrape_queue.h"
#include "pgprofile/serve/protocols/scrape_round.h"
#include "pgprofile/serve/threads.h"

/* How late a round may begin, and how often the files are read. */
#define TICK_MILLISECONDS 50
#define REFRESH_SECONDS 1

static Targets given; /* with --scrape */
static TargetFile *files;
static int file_count;

static CURLM *multi;
static Scraper **scrapers;
static atomic_int scraper_count;

void
scrape_prepare(void)
{
	if (config.scrapes.head == NULL && config.scrape_files.head == NULL)
		return;
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK ||
		(multi = curl_multi_init()) == NULL)
		pg_fatal("could not initialize libcurl");
	for (SimpleStringListCell *c = config.scrapes.head; c; c = c->next)
		targets_add_option(&given, c->val);
	for (SimpleStringListCell *c = config.scrape_files.head; c; c = c->next)
	{
		files = pg_realloc(files, (file_count + 1) * sizeof(TargetFile));
		target_file_open(&files[file_count++], c->val);
	}
}

/*
 * Notes a target's address under its service and tags, unless they are taken.
 * Returns the address that has them already, or NULL.
 */
static const char *
claim_series(json_t *addresses, const Target *target)
{
	char *series = target_series(target);
	const char *owner = json_string_value(json_object_get(addresses, series));

	if (owner == NULL)
		json_object_set_new(addresses, series, json_string(target->address));
	free(series);
	return owner;
}

/*
 * Adds copies of the targets to the list, without repeats.  The store tells
 * counters apart by service and tags, so a second program with the same ones
 * gets its address as a further tag.
 */
static void
add_distinct(Targets *all, const Targets *more, json_t *addresses)
{
	for (int i = 0; i < more->count; i++)
	{
		Target target = target_copy(&more->items[i]);
		const char *owner = claim_series(addresses, &target);

		if (owner && strcmp(owner, target.address) != 0)
		{
			json_object_set_new(target.tags, "address",
								json_string(target.address));
			owner = claim_series(addresses, &target);
		}
		if (owner)
			target_free(&target);
		else
			targets_append(all, target);
	}
}

static Targets
all_targets(void)
{
	json_t *addresses = json_object();
	Targets all = {0};

	add_distinct(&all, &given, addresses);
	for (int i = 0; i < file_count; i++)
		add_distinct(&all, &files[i].targets, addresses);
	json_decref(addresses);
	return all;
}

/* The caller frees it. */
static char *
key_of(const Target *target, bool with_series)
{
	char *series = with_series ? target_series(target) : NULL;
	char *key = psprintf("%s %s", target->url, series ? series : "");

	free(series);
	return key;
}

/*
 * Moves each of the present scrapers to the place in "next" of a target that
 * has its URL and, if asked, its service and tags.
 */
static void
keep_scrapers(const Targets *targets, Scraper **next, bool with_series)
{
	json_t *positions = json_object();

	for (int i = 0; i < scraper_count; i++)
	{
		char *key;

		if (scrapers[i] == NULL)
			continue;
		key = key_of(scraper_target(scrapers[i]), with_series);
		json_object_set_new(positions, key, json_integer(i));
		pfree(key);
	}
	for (int i = 0; i < targets->count; i++)
	{
		char *key = key_of(&targets->items[i], with_series);
		json_t *position = json_object_get(positions, key);

		if (next[i] == NULL && position)
		{
			next[i] = scrapers[json_integer_value(position)];
			scrapers[json_integer_value(position)] = NULL;
			json_object_del(positions, key);
			if (!with_series)
				scraper_relabel(next[i], &targets->items[i]);
		}
		pfree(key);
	}
	json_decref(positions);
}

/* Gives each target without one a scraper, spread over an interval. */
static void
add_scrapers(const Targets *targets, Scraper **next)
{
	double due = steady_time();
	int missing = 0;

	for (int i = 0; i < targets->count; i++)
		missing += next[i] == NULL;
	for (int i = 0; i < targets->count && missing > 0; i++)
	{
		if (next[i])
			continue;
		next[i] = scraper_create(multi, &targets->items[i], due);
		due += (double) config.scrape_seconds / missing;
	}
}

static void
free_scrapers(void)
{
	for (int i = 0; i < scraper_count; i++)
	{
		if (scrapers[i])
			scraper_free(scrapers[i]);
	}
	free(scrapers);
}

/* A target that stays, even with other tags, keeps its profile in progress. */
static void
update_scrapers(void)
{
	Targets targets = all_targets();
	Scraper **next = pg_malloc0(targets.count * sizeof(Scraper *));

	keep_scrapers(&targets, next, true);
	keep_scrapers(&targets, next, false);
	add_scrapers(&targets, next);
	free_scrapers();
	scrapers = next;
	scraper_count = targets.count;
	targets_free(&targets);
}

static void
refresh_files(void)
{
	bool has_changed = false;

	for (int i = 0; i < file_count; i++)
		has_changed |= target_file_refresh(&files[i]);
	if (has_changed)
		update_scrapers();
}

static void
run_transfers(void)
{
	CURLMsg *message;
	int remaining;

	if (curl_multi_poll(multi, NULL, 0, TICK_MILLISECONDS, NULL) != CURLM_OK ||
		curl_multi_perform(multi, &remaining) != CURLM_OK)
	{
		log_sparingly("could not wait for the targets");
		sleep_unless_stopping(REFRESH_SECONDS);
	}
	while ((message = curl_multi_info_read(multi, &remaining)) != NULL)
		scraper_continue(message->easy_handle, message->data.result);
}

static void *
scrape(void *unused)
{
	double refreshed = steady_time();

	while (!is_stopping())
	{
		double now = steady_time();

		if (now >= refreshed + REFRESH_SECONDS)
		{
			refresh_files();
			refreshed = now;
		}
		for (int i = 0; i < scraper_count; i++)
			scraper_tick(scrapers[i], now);
		run_transfers();
	}
	free_scrapers();
	curl_multi_cleanup(multi);
	scrape_queue_close();
	return NULL;
}

/* Each target needs a connection, and a file may name more at any time. */
static void
allow_open_files(void)
{
	struct rlimit limit = {0};

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
		log_message(PG_LOG_WARNING,
					"could not raise the limit on open files: %m");
}

void
scrape_start(void)
{
	if (multi == NULL)
		return;
	allow_open_files();
	update_scrapers();
	scrape_queue_start();
	start_thread(scrape, NULL);
}

int
scrape_target_count(void)
{
	return scraper_count;
}
