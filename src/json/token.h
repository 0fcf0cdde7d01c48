/*
 * token.h
 *		The kinds of token in JSON text.
 */
#ifndef PROFILE_JSON_TOKEN_H
#define PROFILE_JSON_TOKEN_H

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

#endif
