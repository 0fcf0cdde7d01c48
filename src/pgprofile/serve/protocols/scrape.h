/*
 * scrape.h
 *		Pulls profiles from Go programs that serve net/http/pprof.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_SCRAPE_H
#define PGPROFILE_SERVE_PROTOCOLS_SCRAPE_H

/* Reads the targets, or exits.  Call it before any thread starts. */
extern void scrape_prepare(void);

/* Starts scraping, if the command line asks for it. */
extern void scrape_start(void);

/* How many targets are being scraped. */
extern int scrape_target_count(void);

#endif
