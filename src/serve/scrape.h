/*
 * scrape.h
 *		Pulls profiles from Go programs that serve net/http/pprof.
 */
#ifndef PROFILE_SERVE_SCRAPE_H
#define PROFILE_SERVE_SCRAPE_H

/* Checks config.scrapes, or exits.  Call it before any thread starts. */
extern void scrape_prepare(void);

/* Starts a thread for each target. */
extern void scrape_start(void);

#endif
