/*
 * token.h
 *		The kinds of token in JSON text, and where a scanner stands.
 */
#ifndef PROFILE_JSON_TOKEN_H
#define PROFILE_JSON_TOKEN_H

#include "base/base.h"

typedef enum JsonToken
{
	TOKEN_END, /* of the text */
	TOKEN_STRING,
	TOKEN_NUMBER,
	TOKEN_TRUE,
	TOKEN_FALSE,
	TOKEN_NULL,

	/* The rest are one byte long. */
	TOKEN_OBJECT_START,
	TOKEN_OBJECT_END,
	TOKEN_ARRAY_START,
	TOKEN_ARRAY_END,
	TOKEN_COMMA,
	TOKEN_COLON
} JsonToken;

#define FIRST_PUNCTUATION_TOKEN TOKEN_OBJECT_START

typedef struct JsonScanner
{
	const char *text_start;
	const char *text_end;

	/* The current token.  A string includes its quotes. */
	JsonToken token;
	bool has_escapes; /* of a string */
	const char *start;
	const char *end;

	const char *previous_end;
} JsonScanner;

#endif
