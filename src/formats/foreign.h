/*
 * foreign.h
 *		Formats that are not supported, but are recognized in order to name
 *		them.
 *
 * The error says what the file is, and how to get one in a supported format.
 */
#ifndef PROFILE_FOREIGN_H
#define PROFILE_FOREIGN_H

#include "base/slices.h"

typedef struct Foreign Foreign;

/* By how a file begins; or NULL. */
extern const Foreign *find_foreign_file(Str data);

/* By a key at the top of a JSON document, and the text from its value on. */
extern const Foreign *find_foreign_json(Str key, Str value);

extern void refuse_foreign(const Foreign *foreign)
	__attribute__((noreturn, cold));

/* Refuses pprof files that were joined with cat, and lets one alone pass. */
extern void refuse_joined_pprof(Str data);

/* How far into a file or a JSON value a marker is looked for. */
#define MARKER_BYTES 1024

static inline bool
has_marker_near_start(Str text, const char *marker)
{
	return slice_contains((Str){text.data, Min(text.len, MARKER_BYTES)},
						  str_of(marker));
}

#endif
