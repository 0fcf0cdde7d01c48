/*
 * cursor.c
 *		Pulls values out of a JSON document.
 *
 * The scanner is always one token ahead, so a bad token is reported at the path
 * of the value before it, unless a comma or a colon stands between them.
 */
#include "json/cursor.h"

#include "base/decimal.h"
#include "json/scanner.h"

#define MAX_PATH_BYTES 400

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

size_t
json_bytes_left(const JsonCursor *c)
{
	return c->scanner.text_end - c->scanner.start;
}

bool
json_trails_off(const JsonCursor *c)
{
	const JsonScanner *s = &c->scanner;

	if (s->token != TOKEN_COMMA)
		return s->token == TOKEN_END;
	return json_skip_space(s->end, s->text_end) == s->text_end;
}

const char *
json_format(const JsonCursor *c)
{
	return c->format;
}

static inline Str
current_token(const JsonCursor *c)
{
	return (Str){c->scanner.start, c->scanner.end - c->scanner.start};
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
	if (c->scanner.token == TOKEN_END)
		json_fail(c, "expected %s, but the input ends", expected);
	json_fail(c, "expected %s, but found %s", expected,
			  str_for_message(current_token(c)));
}

static void __attribute__((noreturn, cold)) invalid_token(const JsonCursor *c)
{
	json_fail(c, "invalid JSON at byte %zu: %s",
			  (size_t) (c->scanner.start - c->scanner.text_start),
			  str_for_message(current_token(c)));
}

static pg_attribute_always_inline void
advance(JsonCursor *c)
{
	if (unlikely(!json_scan(&c->scanner)))
		invalid_token(c);
}

static pg_attribute_always_inline void
expect(JsonCursor *c, JsonToken token, const char *expected)
{
	if (unlikely(c->scanner.token != token))
		unexpected(c, expected);
	advance(c);
}

JsonCursor *
json_open(Str text, const char *format, const char *root)
{
	JsonCursor *c = palloc0(sizeof(JsonCursor));

	c->scanner = json_scanner(text);
	c->format = format;
	c->root = root;
	c->max_depth = MAX_JSON_DEPTH;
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
	if (c->scanner.token != TOKEN_END)
		unexpected(c, "the end of the document");
	if (c->key_buffer.data)
		pfree(c->key_buffer.data);
	if (c->string_buffer.data)
		pfree(c->string_buffer.data);
	if (c->owned_root)
		pfree(c->owned_root);
	VECTOR_FREE(c->path);
	pfree(c);
}

static pg_noinline Str
unescape(Str written, StringInfo buffer)
{
	if (buffer->data == NULL)
		initStringInfo(buffer);
	resetStringInfo(buffer);
	json_append_unescaped(buffer, written);
	return str_of_buffer(buffer);
}

/* What stands between the quotes of the current token. */
static inline Str
current_string(const JsonCursor *c)
{
	Str token = current_token(c);

	return (Str){token.data + 1, token.len - 2};
}

/* Moves past a string.  Only one that has escapes is copied to the buffer. */
static pg_attribute_always_inline Str
read_string(JsonCursor *c, StringInfo buffer, const char *expected)
{
	Str text;

	if (unlikely(c->scanner.token != TOKEN_STRING))
		unexpected(c, expected);
	text = current_string(c);
	if (unlikely(c->scanner.has_escapes))
		text = unescape(text, buffer);
	advance(c);
	return text;
}

static void
enter(JsonCursor *c, JsonToken token, const char *expected)
{
	if (unlikely(c->scanner.token != token))
		unexpected(c, expected);
	check_limit(c->path.count + 1 - c->skip_depth, c->max_depth,
				"JSON nesting depth");
	VECTOR_PUSH(c->path) = (JsonStep){NO_STR, -1, token == TOKEN_ARRAY_START};
	advance(c);
}

void
json_enter_object(JsonCursor *c)
{
	enter(c, TOKEN_OBJECT_START, "an object");
}

void
json_enter_array(JsonCursor *c)
{
	enter(c, TOKEN_ARRAY_START, "an array");
}

static pg_attribute_always_inline bool
next_item(JsonCursor *c, JsonToken closer, const char *expected)
{
	JsonStep *step = &VECTOR_LAST(c->path);

	CHECK_FOR_INTERRUPTS();
	if (c->scanner.token == closer)
	{
		c->path.count--;
		advance(c);
		return false;
	}
	if (step->index >= 0)
		expect(c, TOKEN_COMMA, expected);
	step->index++;
	step->key = NO_STR;
	return true;
}

static pg_noinline bool
next_key_by_tokens(JsonCursor *c)
{
	Str written;

	if (!next_item(c, TOKEN_OBJECT_END, "\",\" or \"}\""))
		return false;
	written = current_string(c);
	c->key = read_string(c, &c->key_buffer, "a key");
	VECTOR_LAST(c->path).key = written;
	expect(c, TOKEN_COLON, "\":\"");
	return true;
}

/* Nearly always ,"key": or "key": comes next, and is taken as one token. */
bool
json_next_key(JsonCursor *c)
{
	JsonStep *step = &VECTOR_LAST(c->path);
	Str key;

	CHECK_FOR_INTERRUPTS();
	if (step->index < 0 ? !json_scan_first_key(&c->scanner, &key)
						: !json_scan_later_key(&c->scanner, &key))
		return next_key_by_tokens(c);
	step->index++;
	step->key = key;
	c->key = key;
	advance(c);
	return true;
}

bool
json_next_element(JsonCursor *c)
{
	return next_item(c, TOKEN_ARRAY_END, "\",\" or \"]\"");
}

Str
json_read_string(JsonCursor *c)
{
	return read_string(c, &c->string_buffer, "a string");
}

static pg_attribute_always_inline Str
read_text(JsonCursor *c, const char *expected)
{
	Str token;

	if (c->scanner.token != TOKEN_NUMBER)
		return read_string(c, &c->string_buffer, expected);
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
	int64 sum = 0;

	if (text.len == 0 || text.len > 18)
		return false;
	for (size_t i = 0; i < text.len; i++)
	{
		uint8 digit = text.data[i] - '0';

		if (digit > 9)
			return false;
		sum = sum * 10 + digit;
	}
	*value = sum;
	return true;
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

uint32
json_read_integers(JsonCursor *c, int64 values[JSON_INTEGER_RUN])
{
	uint32 count =
		json_scan_small_integers(&c->scanner, values, JSON_INTEGER_RUN);

	if (count == 0)
	{
		values[0] = json_read_integer(c);
		return 1;
	}
	VECTOR_LAST(c->path).index += (int32) count - 1;
	advance(c);
	return count;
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
	bool value = c->scanner.token == TOKEN_TRUE;

	expect(c, value ? TOKEN_TRUE : TOKEN_FALSE, "true or false");
	return value;
}

Str
json_skip(JsonCursor *c)
{
	const char *start = c->scanner.start;
	uint32 depth = c->path.count;

	/*
	 * Count the nesting limit from here.  A value that was within the limit
	 * must still be accepted where the text form nests it deeper.
	 */
	c->skip_depth = depth;
	do
	{
		switch (c->scanner.token)
		{
			case TOKEN_OBJECT_START:
				json_enter_object(c);
				break;
			case TOKEN_ARRAY_START:
				json_enter_array(c);
				break;
			case TOKEN_STRING:
			case TOKEN_NUMBER:
			case TOKEN_TRUE:
			case TOKEN_FALSE:
			case TOKEN_NULL:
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
	return (Str){start, c->scanner.previous_end - start};
}
