/*
 * source_links.h
 *		Where the explorer finds source code: --source-url and --source-root.
 *
 * The page makes the links from these settings; see web/source.js.
 */
#ifndef PGPROFILE_SERVE_EXPLORER_SOURCE_LINKS_H
#define PGPROFILE_SERVE_EXPLORER_SOURCE_LINKS_H

#include "pgprofile/serve/http/http.h"

/* Exits if one of the options is wrong. */
extern void source_links_check(void);

/*
 * The settings of one service as JSON: [{"url": ..., "roots": [...]}], or [] if
 * it has no pattern.  The caller must free() the result.
 */
extern char *source_links_of(const char *service);

#endif
