/*
 * foreign.h
 *		Formats that are not supported, but are recognized in order to name
 *		them.
 *
 * The error says what the file is, and how to get one in a supported format.
 */
#ifndef PROFILE_FOREIGN_H
#define PROFILE_FOREIGN_H

#include "base/base.h"

typedef struct Foreign Foreign;

/* By how a file begins; or NULL. */
extern const Foreign *find_foreign_file(Str data);

/* By a key at the top of a JSON document, and the text from its value on. */
extern const Foreign *find_foreign_json(Str key, Str value);

extern void refuse_foreign(const Foreign *foreign)
	__attribute__((noreturn, cold));

/* Refuses pprof files that were joined with cat, and lets one alone pass. */
extern void refuse_joined_pprof(Str data);

/* Whether a marker lies within so many bytes of the text's start. */
static inline bool
contains(Str text, size_t bytes, const char *marker)
{
	return memmem(text.data, Min(text.len, bytes), marker, strlen(marker)) !=
		   NULL;
}

#endif
