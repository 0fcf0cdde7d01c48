/*
 * scrape_round.h
 *		The requests to one target.
 *
 * A round fetches each kind of profile in turn, over one connection.  The last
 * is a CPU profile, which lasts until the next round.  Nothing here waits: the
 * caller runs libcurl's multi handle, and reports each transfer that ends.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_SCRAPE_ROUND_H
#define PGPROFILE_SERVE_PROTOCOLS_SCRAPE_ROUND_H

#include <curl/curl.h>

#include "pgprofile/serve/protocols/scrape_target.h"

typedef struct Scraper Scraper;

/* Its first round is due at that steady_time().  It copies the target. */
extern Scraper *scraper_create(CURLM *multi, const Target *target, double due);

/* Abandons the request in progress. */
extern void scraper_free(Scraper *scraper);

extern const Target *scraper_target(const Scraper *scraper);

/* Gives later profiles the service and tags of a target with the same URL. */
extern void scraper_relabel(Scraper *scraper, const Target *target);

/* Begins a round, if one is due and the last has ended. */
extern void scraper_tick(Scraper *scraper, double now);

/* Handles the end of a transfer, and begins the round's next. */
extern void scraper_continue(CURL *curl, CURLcode code);

#endif
