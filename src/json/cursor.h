/*
 * cursor.h
 *		Pulls values out of a JSON document, in order, without building a tree.
 *
 * The cursor stands at a value, and each function that reads one moves past
 * it.  Tokens come from PostgreSQL's lexer; the cursor checks the grammar and
 * keeps the path, so that any error can name its place:
 *
 *		json_enter_object(c);
 *		while (json_next_key(c))
 *		{
 *			if (json_key_is(c, "id"))
 *				id = json_read_integer(c);
 *			else
 *				json_skip(c);
 *		}
 *
 * \u0000 and half a surrogate pair, which text cannot hold, read as U+FFFD.
 */
#ifndef PROFILE_JSON_CURSOR_H
#define PROFILE_JSON_CURSOR_H

#include "base/base.h"

#include "common/jsonapi.h"

/* One step of the path to the current value. */
typedef struct JsonStep
{
	Str key; /* as written; absent in an array, and between members */
	int32 index;
	bool in_array;
} JsonStep;

typedef struct JsonCursor
{
	JsonLexContext *lex;
	const char *format; /* these two are for messages */
	const char *root;
	VECTOR(JsonStep) path;
	uint32 skip_depth; /* where the value being skipped began */
	Str key; /* of the current member, until the next json_next_key() */
	const char *plain_until; /* no backslash is before this, from here on */
	StringInfoData key_buffer;
	StringInfoData string_buffer;
} JsonCursor;

/*
 * Opens a cursor on valid UTF-8.  Paths in messages start with root: "$", or
 * where the text is part of a document, the path to it.
 */
extern JsonCursor *json_open(Str text, const char *format, const char *root);

/* Checks that nothing follows the value just read, and frees the cursor. */
extern void json_close(JsonCursor *c);

/* The first token of the value that is next. */
static inline JsonTokenType
json_peek(const JsonCursor *c)
{
	return c->lex->token_type;
}

extern void json_enter_object(JsonCursor *c);
extern void json_enter_array(JsonCursor *c);

/* Moves to the next member's value, or leaves the object and returns false. */
extern bool json_next_key(JsonCursor *c);

#define json_key_is(c, literal) str_equal((c)->key, STR(literal))

/* Moves to the next element, or leaves the array and returns false. */
extern bool json_next_element(JsonCursor *c);

/* A string without its escapes, valid until the next one is read. */
extern Str json_read_string(JsonCursor *c);

/* Likewise, or a number as it is written: ids come as either. */
extern Str json_read_text(JsonCursor *c);

/* A whole number, which may be written as a string. */
extern int64 json_read_integer(JsonCursor *c);

/* Any number, likewise, times 10 to the power of scale and rounded. */
extern int64 json_read_scaled(JsonCursor *c, int scale);

extern bool json_read_bool(JsonCursor *c);

/* Moves past a null and returns true, or else stays. */
extern bool json_accept_null(JsonCursor *c);

/* Moves past any value, checking its syntax, and returns it as written. */
extern Str json_skip(JsonCursor *c);

/* The path of the current value, as in $.profile.samples[3].stack_id. */
extern char *json_path(const JsonCursor *c);

/* Raises input_error() at that path. */
#define json_fail(c, ...)                                                      \
	input_error(ERRCODE_INVALID_TEXT_REPRESENTATION, (c)->format,              \
				json_path(c), __VA_ARGS__)

#endif
