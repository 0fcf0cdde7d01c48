/*
 * scrape_queue.h
 *		Holds scraped profiles until they are stored.
 *
 * A few threads do the storing, so that a slow database does not interrupt the
 * scraping.  All profiles, arriving or waiting, share one allowance of memory.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_SCRAPE_QUEUE_H
#define PGPROFILE_SERVE_PROTOCOLS_SCRAPE_QUEUE_H

#include "pgprofile/serve/protocols/scrape_target.h"

typedef struct Scraped
{
	Target target;
	const char *kind;
	int64 at;
	StringInfoData file;
	const char *fault; /* why scraped_append() failed */
} Scraped;

/* An empty profile, dated now, with a copy of the target. */
extern Scraped *scraped_create(const Target *target, const char *kind);
extern bool scraped_append(Scraped *scraped, Str more);
extern void scraped_free(Scraped *scraped);

extern void scrape_queue_start(void);

/* Has the profile stored and freed. */
extern void scrape_queue_add(Scraped *scraped);

/* Lets the threads end once they have stored what is waiting. */
extern void scrape_queue_close(void);

#endif
