/*
 * scrape_target.h
 *		What to scrape, and the service and tags to store it under.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_SCRAPE_TARGET_H
#define PGPROFILE_SERVE_PROTOCOLS_SCRAPE_TARGET_H

#include "pgprofile/serve/protocols/series.h"

#define PPROF_PATH "/debug/pprof"

typedef struct Target
{
	char *service; /* or NULL, for the store's default */
	json_t *tags;  /* always has "instance" */
	char *url;	   /* up to PPROF_PATH; may hold a password */
	char *address; /* the URL without scheme and password, for messages */
} Target;

/* Start it zeroed. */
typedef struct Targets
{
	Target *items;
	int count;
} Targets;

/* The list then owns the target. */
extern void targets_append(Targets *targets, Target target);

/*
 * Makes and adds a target, whose service is the series' own or else its name.
 * No refusal quotes the URL.
 */
extern bool targets_add(Targets *targets, const Series *series, const char *url,
						Refusal *refusal);

/* Adds the target of SERVICE{TAG=VALUE,...}=URL, or exits. */
extern void targets_add_option(Targets *targets, const char *text);

extern void targets_free(Targets *targets);

extern Target target_copy(const Target *target);
extern void target_free(Target *target);

/* Its service and tags as one text.  The caller frees it. */
extern char *target_series(const Target *target);

#endif
