/*
 * cursor.c
 *		Pulls values out of a JSON document.
 *
 * The lexer runs without de-escaping, which makes it more than twice as fast
 * and independent of the database's encoding.  The few strings that have a
 * backslash are de-escaped here.
 */
#include "json/cursor.h"

#include "common/jsonapi.h"
#include "mb/pg_wchar.h"

#include "base/decimal.h"

#define REPLACEMENT_CHARACTER 0xFFFD
#define UNICODE_ESCAPE_BYTES 6
#define LOOK_AHEAD_BYTES 4096
#define MAX_PATH_BYTES 400

/* One step of the path to the current value. */
typedef struct JsonStep
{
	Str key; /* as written; absent in an array, and between members */
	int32 index;
	bool in_array;
} JsonStep;

struct JsonCursor
{
	JsonLexContext *lex;
	const char *format; /* these two are for messages */
	const char *root;
	char *owned_root;
	VECTOR(JsonStep) path;
	uint32 max_depth;
	uint32 skip_depth; /* where the value being skipped began */
	Str key; /* of the current member, until the next json_next_key() */
	const char *plain_until; /* no backslash is before this, from here on */
	StringInfoData key_buffer;
	StringInfoData string_buffer;
};

JsonToken
json_peek(const JsonCursor *c)
{
	switch (c->lex->token_type)
	{
		case JSON_TOKEN_STRING:
			return TOKEN_STRING;
		case JSON_TOKEN_NUMBER:
			return TOKEN_NUMBER;
		case JSON_TOKEN_TRUE:
			return TOKEN_TRUE;
		case JSON_TOKEN_FALSE:
			return TOKEN_FALSE;
		case JSON_TOKEN_NULL:
			return TOKEN_NULL;
		case JSON_TOKEN_OBJECT_START:
			return TOKEN_OBJECT_START;
		case JSON_TOKEN_ARRAY_START:
			return TOKEN_ARRAY_START;
		case JSON_TOKEN_END:
			return TOKEN_END;
		default:
			return TOKEN_OTHER;
	}
}

Str
json_key(const JsonCursor *c)
{
	return c->key;
}

uint32
json_depth(const JsonCursor *c)
{
	return c->path.count;
}

bool
json_in_array(const JsonCursor *c)
{
	return VECTOR_LAST(c->path).in_array;
}

bool
json_before_first_item(const JsonCursor *c)
{
	return VECTOR_LAST(c->path).index < 0;
}

bool
json_trails_off(const JsonCursor *c)
{
	const char *end = c->lex->input + c->lex->input_length;
	const char *next = c->lex->token_terminator;

	if (c->lex->token_type != JSON_TOKEN_COMMA)
		return c->lex->token_type == JSON_TOKEN_END;
	while (next < end && strchr(" \t\r\n", *next))
		next++;
	return next == end;
}

const char *
json_position(const JsonCursor *c)
{
	return c->lex->token_start;
}

Str
json_written_since(const JsonCursor *c, const char *position)
{
	return (Str){position, c->lex->prev_token_terminator - position};
}

const char *
json_format(const JsonCursor *c)
{
	return c->format;
}

static inline Str
current_token(const JsonCursor *c)
{
	return (Str){c->lex->token_start,
				 c->lex->token_terminator - c->lex->token_start};
}

char *
json_path(const JsonCursor *c)
{
	StringInfoData path;

	initStringInfo(&path);
	appendStringInfoString(&path, c->root);
	for (uint32 i = 0; i < c->path.count; i++)
	{
		const JsonStep *step = &c->path.items[i];

		if (path.len > MAX_PATH_BYTES)
			return psprintf("%s...", path.data);
		if (step->key.data)
			appendStringInfo(&path, ".%s", str_for_message(step->key));
		else if (step->in_array && step->index >= 0)
			appendStringInfo(&path, "[%d]", step->index);
	}
	return path.data;
}

static void __attribute__((noreturn, cold))
unexpected(const JsonCursor *c, const char *expected)
{
	if (c->lex->token_type == JSON_TOKEN_END)
		json_fail(c, "expected %s, but the input ends", expected);
	json_fail(c, "expected %s, but found %s", expected,
			  str_for_message(current_token(c)));
}

static void __attribute__((noreturn, cold)) invalid_token(const JsonCursor *c)
{
	const JsonLexContext *lex = c->lex;
	size_t start = lex->token_start - lex->input;
	Str token = current_token(c);

	token.len = Min(token.len, lex->input_length - start);
	json_fail(c, "invalid JSON at byte %zu: %s", start, str_for_message(token));
}

static inline void
advance(JsonCursor *c)
{
	if (unlikely(json_lex(c->lex) != JSON_SUCCESS))
		invalid_token(c);
}

static inline void
expect(JsonCursor *c, JsonTokenType token, const char *expected)
{
	if (unlikely(c->lex->token_type != token))
		unexpected(c, expected);
	advance(c);
}

JsonCursor *
json_open(Str text, const char *format, const char *root)
{
	JsonCursor *c = palloc0(sizeof(JsonCursor));

#if PG_VERSION_NUM >= 170000
	c->lex =
		makeJsonLexContextCstringLen(NULL, text.data, text.len, PG_UTF8, false);
#else
	c->lex = makeJsonLexContextCstringLen((char *) text.data, (int) text.len,
										  PG_UTF8, false);
#endif
	c->format = format;
	c->root = root;
	c->max_depth = MAX_JSON_DEPTH;
	c->plain_until = text.data;
	advance(c);
	return c;
}

JsonCursor *
json_open_part(Str text, const char *format, char *root)
{
	JsonCursor *c = json_open(text, format, root);

	c->owned_root = root;
	return c;
}

void
json_limit_depth(JsonCursor *c, uint32 levels)
{
	c->max_depth = levels;
}

void
json_close(JsonCursor *c)
{
	if (c->lex->token_type != JSON_TOKEN_END)
		unexpected(c, "the end of the document");
	if (c->key_buffer.data)
		pfree(c->key_buffer.data);
	if (c->string_buffer.data)
		pfree(c->string_buffer.data);
	if (c->owned_root)
		pfree(c->owned_root);
	VECTOR_FREE(c->path);
#if PG_VERSION_NUM >= 170000
	freeJsonLexContext(c->lex);
#else
	pfree(c->lex);
#endif
	pfree(c);
}

/* The code unit of a \uXXXX, whose digits the lexer has checked. */
static pg_wchar
code_unit(const char *escape)
{
	char digits[5] = {0};

	memcpy(digits, escape + 2, 4);
	return (pg_wchar) strtoul(digits, NULL, 16);
}

/* The character for which a backslash and this letter stand. */
static char
escaped_character(char letter)
{
	switch (letter)
	{
		case 'b':
			return '\b';
		case 'f':
			return '\f';
		case 'n':
			return '\n';
		case 'r':
			return '\r';
		case 't':
			return '\t';
		default:
			return letter;
	}
}

/* De-escapes one character, and returns the position after it. */
static const char *
unescape_one(StringInfo out, const char *escape, const char *end)
{
	unsigned char utf8[MAX_MULTIBYTE_CHAR_LEN];
	pg_wchar code;

	if (escape[1] != 'u')
	{
		appendStringInfoChar(out, escaped_character(escape[1]));
		return escape + 2;
	}
	code = code_unit(escape);
	escape += UNICODE_ESCAPE_BYTES;
	if (is_utf16_surrogate_first(code) &&
		str_starts_with((Str){escape, end - escape}, STR("\\u")) &&
		is_utf16_surrogate_second(code_unit(escape)))
	{
		code = surrogate_pair_to_codepoint(code, code_unit(escape));
		escape += UNICODE_ESCAPE_BYTES;
	}
	else if (code == 0 || is_utf16_surrogate_first(code) ||
			 is_utf16_surrogate_second(code))
		code = REPLACEMENT_CHARACTER;
	unicode_to_utf8(code, utf8);
	append_str(out, (Str){(char *) utf8, pg_utf_mblen(utf8)});
	return escape;
}

static pg_noinline Str
unescape_slowly(JsonCursor *c, Str written, StringInfo buffer)
{
	const char *from = written.data;
	const char *end = from + written.len;
	size_t left = c->lex->input + c->lex->input_length - from;
	size_t ahead = Min(left, written.len + LOOK_AHEAD_BYTES);
	const char *escape = memchr(from, '\\', ahead);

	c->plain_until = escape ? escape : from + ahead;
	if (end <= c->plain_until)
		return written;
	if (buffer->data == NULL)
		initStringInfo(buffer);
	resetStringInfo(buffer);
	for (; escape; escape = memchr(from, '\\', end - from))
	{
		CHECK_FOR_INTERRUPTS();
		append_str(buffer, (Str){from, escape - from});
		from = unescape_one(buffer, escape, end);
	}
	append_str(buffer, (Str){from, end - from});
	return str_of_buffer(buffer);
}

/* Escapes are rare, so one search for a backslash serves many strings. */
static inline Str
unescape(JsonCursor *c, Str written, StringInfo buffer)
{
	if (likely(written.data + written.len <= c->plain_until))
		return written;
	return unescape_slowly(c, written, buffer);
}

/* Moves past a string, and returns what stands between its quotes. */
static inline Str
read_quoted(JsonCursor *c, const char *expected)
{
	Str token;

	if (unlikely(c->lex->token_type != JSON_TOKEN_STRING))
		unexpected(c, expected);
	token = current_token(c);
	advance(c);
	return (Str){token.data + 1, token.len - 2};
}

static void
enter(JsonCursor *c, JsonTokenType token, const char *expected)
{
	if (unlikely(c->lex->token_type != token))
		unexpected(c, expected);
	check_limit(c->path.count + 1 - c->skip_depth, c->max_depth,
				"JSON nesting depth");
	VECTOR_PUSH(c->path) =
		(JsonStep){NO_STR, -1, token == JSON_TOKEN_ARRAY_START};
	advance(c);
}

void
json_enter_object(JsonCursor *c)
{
	enter(c, JSON_TOKEN_OBJECT_START, "an object");
}

void
json_enter_array(JsonCursor *c)
{
	enter(c, JSON_TOKEN_ARRAY_START, "an array");
}

static inline bool
next_item(JsonCursor *c, JsonTokenType closer, const char *expected)
{
	JsonStep *step = &VECTOR_LAST(c->path);

	CHECK_FOR_INTERRUPTS();
	if (c->lex->token_type == closer)
	{
		c->path.count--;
		advance(c);
		return false;
	}
	if (step->index >= 0)
		expect(c, JSON_TOKEN_COMMA, expected);
	step->index++;
	step->key = NO_STR;
	return true;
}

bool
json_next_key(JsonCursor *c)
{
	Str key;

	if (!next_item(c, JSON_TOKEN_OBJECT_END, "\",\" or \"}\""))
		return false;
	key = read_quoted(c, "a key");
	VECTOR_LAST(c->path).key = key;
	c->key = unescape(c, key, &c->key_buffer);
	expect(c, JSON_TOKEN_COLON, "\":\"");
	return true;
}

bool
json_next_element(JsonCursor *c)
{
	return next_item(c, JSON_TOKEN_ARRAY_END, "\",\" or \"]\"");
}

Str
json_read_string(JsonCursor *c)
{
	return unescape(c, read_quoted(c, "a string"), &c->string_buffer);
}

static inline Str
read_text(JsonCursor *c, const char *expected)
{
	Str token;

	if (c->lex->token_type != JSON_TOKEN_NUMBER)
		return unescape(c, read_quoted(c, expected), &c->string_buffer);
	token = current_token(c);
	advance(c);
	return token;
}

Str
json_read_text(JsonCursor *c)
{
	return read_text(c, "a string or a number");
}

Str
json_read_lasting_text(JsonCursor *c)
{
	Str text = json_read_text(c);

	if (text.data == c->string_buffer.data)
		text.data = pnstrdup(text.data, text.len);
	return text;
}

/* Nearly all numbers are a few digits, and 18 of them cannot overflow. */
static inline bool
parse_digits(Str text, int64 *value)
{
	size_t i = 0;
	int64 sum = 0;

	while (i < Min(text.len, 18) && (unsigned char) (text.data[i] - '0') <= 9)
		sum = sum * 10 + (text.data[i++] - '0');
	*value = sum;
	return i == text.len && i > 0;
}

int64
json_read_integer(JsonCursor *c)
{
	Str text = read_text(c, "an integer");
	int64 value;
	bool exact;

	if (likely(parse_digits(text, &value)))
		return value;
	if (!decimal_to_int64(text, 0, &value, &exact) || !exact)
		json_fail(c, "expected a 64-bit integer, but found \"%s\"",
				  str_for_message(text));
	return value;
}

int64
json_read_scaled(JsonCursor *c, int scale)
{
	Str text = read_text(c, "a number");
	int64 value;

	if (scale == 0 && parse_digits(text, &value))
		return value;
	if (!decimal_to_int64(text, scale, &value, NULL))
		json_fail(c, "\"%s\" is not a number, or is out of range",
				  str_for_message(text));
	return value;
}

bool
json_read_bool(JsonCursor *c)
{
	bool value = c->lex->token_type == JSON_TOKEN_TRUE;

	expect(c, value ? JSON_TOKEN_TRUE : JSON_TOKEN_FALSE, "true or false");
	return value;
}

bool
json_accept_null(JsonCursor *c)
{
	if (c->lex->token_type != JSON_TOKEN_NULL)
		return false;
	advance(c);
	return true;
}

Str
json_skip(JsonCursor *c)
{
	const char *start = c->lex->token_start;
	uint32 depth = c->path.count;

	/* What fits the limit must still fit where the text form puts it. */
	c->skip_depth = depth;
	do
	{
		switch (c->lex->token_type)
		{
			case JSON_TOKEN_OBJECT_START:
				json_enter_object(c);
				break;
			case JSON_TOKEN_ARRAY_START:
				json_enter_array(c);
				break;
			case JSON_TOKEN_STRING:
			case JSON_TOKEN_NUMBER:
			case JSON_TOKEN_TRUE:
			case JSON_TOKEN_FALSE:
			case JSON_TOKEN_NULL:
				advance(c);
				break;
			default:
				unexpected(c, "a value");
		}
		/* Leave every container that ends here. */
		while (c->path.count > depth &&
			   !(VECTOR_LAST(c->path).in_array ? json_next_element(c)
											   : json_next_key(c)))
			continue;
	} while (c->path.count > depth);
	c->skip_depth = 0;
	return (Str){start, c->lex->prev_token_terminator - start};
}
