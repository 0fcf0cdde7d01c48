/*
 * scrape_file.h
 *		A file of targets, in the JSON of Prometheus's file_sd.
 *
 *		[{"targets": ["10.0.0.1:6060"], "labels": {"service_name": "shop"}}]
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_SCRAPE_FILE_H
#define PGPROFILE_SERVE_PROTOCOLS_SCRAPE_FILE_H

#include "pgprofile/serve/protocols/scrape_target.h"

typedef struct TargetFile
{
	const char *path;
	Targets targets; /* of the last version that was valid */

	/* What the last attempt found, so that nothing is said twice. */
	StringInfoData content;
	int error_number;
} TargetFile;

/* Reads it for the first time, or exits. */
extern void target_file_open(TargetFile *file, const char *path);

/*
 * Reads it again, and returns whether the targets were replaced.  A fault is
 * logged, and leaves them as they were.
 */
extern bool target_file_refresh(TargetFile *file);

#endif
