/*
 * cursor.h
 *		Pulls values out of a JSON document, in order, without building a tree.
 *
 * The cursor stands at a value, and each function that reads one moves past
 * it.  Tokens come from the scanner; the cursor checks the grammar and keeps
 * the path, so that any error can name its place:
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

#include "json/token.h"

/* One step of the path to the current value. */
typedef struct JsonStep
{
	Str key; /* as written; absent in an array, and between members */
	int32 index;
	bool in_array;
} JsonStep;

/*
 * Private to the cursor.  It is declared here only for the inline functions
 * below.
 */
typedef struct JsonCursor
{
	JsonScanner scanner;
	const char *format; /* these two are for messages */
	const char *root;
	char *owned_root;
	VECTOR(JsonStep) path;
	uint32 max_depth;
	uint32 skip_depth; /* where the value being skipped began */
	Str key; /* of the current member, until the next json_next_key() */
	StringInfoData key_buffer;
	StringInfoData string_buffer;
} JsonCursor;

/*
 * Opens a cursor on valid UTF-8.  Paths in messages start with root: "$", or
 * where the text is part of a document, the path to it.
 */
extern JsonCursor *json_open(Str text, const char *format, const char *root);

/* Likewise, with a root from psprintf(), which json_close() frees. */
extern JsonCursor *json_open_part(Str text, const char *format, char *root);

/* Allows this many levels of nesting, in place of MAX_JSON_DEPTH. */
extern void json_limit_depth(JsonCursor *c, uint32 levels);

/* Checks that nothing follows the value just read, and frees the cursor. */
extern void json_close(JsonCursor *c);

/* The first token of the value that is next. */
static inline JsonToken
json_peek(const JsonCursor *c)
{
	return c->scanner.token;
}

extern void json_enter_object(JsonCursor *c);
extern void json_enter_array(JsonCursor *c);

/* Moves to the next member's value, or leaves the object and returns false. */
extern bool json_next_key(JsonCursor *c);

/* That member's key, until json_next_key() or json_skip() meets another. */
static inline Str
json_key(const JsonCursor *c)
{
	return c->key;
}

#define json_key_is(c, literal) str_equal(json_key(c), STR(literal))

/* Moves to the next element, or leaves the array and returns false. */
extern bool json_next_element(JsonCursor *c);

/* How many objects and arrays have been entered and not yet left. */
extern uint32 json_depth(const JsonCursor *c) __attribute__((pure));

/* Whether the innermost of those is an array. */
extern bool json_in_array(const JsonCursor *c) __attribute__((pure));

/* Whether it has only just been entered. */
extern bool json_before_first_item(const JsonCursor *c) __attribute__((pure));

/* How much of the text is still to be read. */
extern size_t json_bytes_left(const JsonCursor *c) __attribute__((pure));

/* Whether nothing is left of the text but white space and perhaps a comma. */
extern bool json_trails_off(const JsonCursor *c);

/* A string without its escapes, valid until the next one is read. */
extern Str json_read_string(JsonCursor *c);

/* Likewise, or a number as it is written: ids come as either. */
extern Str json_read_text(JsonCursor *c);

/* Likewise, but valid for as long as the document is. */
extern Str json_read_lasting_text(JsonCursor *c);

/* A whole number, which may be written as a string. */
extern int64 json_read_integer(JsonCursor *c);

/*
 * A faster json_read_integer() for the elements of an array.  It may read
 * several, and returns how many.  It reads several only if all are from 0 to
 * 999,999,999, so an error about any other value still has the right path.
 */
#define JSON_INTEGER_RUN 64

extern uint32 json_read_integers(JsonCursor *c, int64 values[JSON_INTEGER_RUN]);

/* Any number, as a string too, times 10 to the power of scale and rounded. */
extern int64 json_read_scaled(JsonCursor *c, int scale);

extern bool json_read_bool(JsonCursor *c);

/* Moves past any value, checking its syntax, and returns it as written. */
extern Str json_skip(JsonCursor *c);

/* Moves past a null and returns true, or else stays. */
static inline bool
json_accept_null(JsonCursor *c)
{
	if (json_peek(c) != TOKEN_NULL)
		return false;
	json_skip(c);
	return true;
}

/* Where the next value begins. */
static inline const char *
json_position(const JsonCursor *c)
{
	return c->scanner.start;
}

/* That value as written, once it is read. */
static inline Str
json_written_since(const JsonCursor *c, const char *position)
{
	return (Str){position, c->scanner.previous_end - position};
}

/* The path of the current value, as in $.profile.samples[3].stack_id. */
extern char *json_path(const JsonCursor *c);

/* The format that the cursor was opened for. */
extern const char *json_format(const JsonCursor *c);

/* Raises input_error() at that path. */
#define json_fail(c, ...)                                                      \
	input_error(ERRCODE_INVALID_TEXT_REPRESENTATION, json_format(c),           \
				json_path(c), __VA_ARGS__)

#endif
