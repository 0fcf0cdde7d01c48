/*
 * scrape.h
 *		Pulls profiles from Go programs that serve net/http/pprof.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_SCRAPE_H
#define PGPROFILE_SERVE_PROTOCOLS_SCRAPE_H

/* Checks config.scrapes, or exits.  Call it before any thread starts. */
extern void scrape_prepare(void);

/* Starts a thread for each target. */
extern void scrape_start(void);

#endif
