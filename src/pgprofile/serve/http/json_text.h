/*
 * json_text.h
 *		Measures, searches and writes the text of JSON.
 *
 * jansson builds a tree of all that it parses, which can take 250 bytes for
 * each value.  So the server parses only small documents, and finds what it
 * needs of a large one in its text.  That search does not validate the text.
 */
#ifndef PGPROFILE_SERVE_HTTP_JSON_TEXT_H
#define PGPROFILE_SERVE_HTTP_JSON_TEXT_H

#include "pgprofile/serve/http/http.h"

/* A large Sentry transaction, of 1,000 spans, has 40,000 values. */
#define MAX_JSON_VALUES 250000

/* An estimate, which also counts the commas and brackets inside strings. */
extern bool has_too_many_values(Str text);

/*
 * Moves past the next key, value or element of an object or array.  "rest"
 * must begin with the bracket or separator before it.
 */
extern bool json_text_next(Str *rest, Str *value);

/* Whether that would give a string.  It does not read to the value's end. */
extern bool json_text_has_string_next(Str rest);

/* The text of an object's member, or NO_STR.  The key is given in quotes. */
extern Str json_text_member(Str object, const char *quoted_key);

/* Appends a value on one line, and takes over the reference to it. */
extern void append_json(StringInfo out, json_t *value);

#endif
