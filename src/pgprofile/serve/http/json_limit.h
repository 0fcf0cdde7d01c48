/*
 * json_limit.h
 *		How much of a request's JSON the server parses itself.
 */
#ifndef PGPROFILE_SERVE_HTTP_JSON_LIMIT_H
#define PGPROFILE_SERVE_HTTP_JSON_LIMIT_H

#include "wire/str.h"

/*
 * This bounds jansson's memory, which can be 250 bytes for each value.  A large
 * Sentry transaction, of 1,000 spans, has 40,000 values.
 */
#define MAX_JSON_VALUES 250000

/* It also counts the commas and brackets inside strings. */
static inline bool
has_too_many_values(Str text)
{
	size_t values = 0;

	for (size_t i = 0; i < text.len; i++)
		values +=
			text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{';
	return values > MAX_JSON_VALUES;
}

#endif
