/*
 * sentry_json.h
 *		JSON as Sentry's SDKs write it.
 */
#ifndef PGPROFILE_SERVE_DELIVERY_SENTRY_JSON_H
#define PGPROFILE_SERVE_DELIVERY_SENTRY_JSON_H

#include "pgprofile/serve/http/http.h"
#include "wire/str.h"

/* NULL unless the text is an object, and small enough to be held as a tree. */
extern json_t *sentry_load_object(Str text);

/* Appends a value on one line, and takes over the reference to it. */
extern void sentry_append_json(StringInfo out, json_t *value);

/* RFC 3339 as microseconds since 1970, or -1.  Without a zone, it is UTC. */
extern int64 sentry_read_time(const char *text);

#endif
