/*
 * sentry_json.h
 *		JSON as Sentry's SDKs write it.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_SENTRY_JSON_H
#define PGPROFILE_SERVE_DELIVERY_SENTRY_JSON_H

#include "pgprofile/serve/http/http.h"

/* NULL unless the text is an object, and small enough to be held as a tree. */
extern json_t *sentry_load_object(Str text);

/* RFC 3339 as microseconds since 1970, or -1.  Without a zone, it is UTC. */
extern int64 sentry_read_time(const char *text);

#endif
