/*
 * scanner.c
 *		Numbers, words, escapes and white space: all that is not scanned inline.
 */
#include "json/scanner.h"

#include "mb/pg_wchar.h"

#include "base/utf8.h"

#define UNICODE_ESCAPE_BYTES 6
#define SMALL_INTEGER_DIGITS 9

/* Any other byte begins true, false, null or a mistake. */
const uint8 json_token_by_first_byte[256] = {
	['"'] = TOKEN_STRING,		  ['-'] = TOKEN_NUMBER,
	['0' ... '9'] = TOKEN_NUMBER, ['{'] = TOKEN_OBJECT_START,
	['}'] = TOKEN_OBJECT_END,	  ['['] = TOKEN_ARRAY_START,
	[']'] = TOKEN_ARRAY_END,	  [','] = TOKEN_COMMA,
	[':'] = TOKEN_COLON,
};

static inline bool
is_space(char c)
{
	return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool
is_hex_digit(char c)
{
	return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F');
}

/*
 * An invalid token extends over these bytes, so that the error message quotes a
 * whole word.
 */
static inline bool
is_word_byte(char c)
{
	return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
		   c == '_' || IS_HIGHBIT_SET(c);
}

static pg_attribute_always_inline const char *
skip_all(const char *at, const char *end, bool (*is_skipped)(char))
{
	for (; at < end && is_skipped(*at); at++)
		CHECK_FOR_INTERRUPTS();
	return at;
}

const char *
json_skip_space(const char *at, const char *end)
{
	return skip_all(at, end, is_space);
}

/* Makes this byte part of the token, if it comes next. */
static inline bool
accept_byte(JsonScanner *s, char byte)
{
	if (s->end == s->text_end || *s->end != byte)
		return false;
	s->end++;
	return true;
}

/* Likewise for one or more of a kind. */
static pg_attribute_always_inline bool
accept_all(JsonScanner *s, bool (*is_accepted)(char))
{
	const char *from = s->end;

	s->end = skip_all(from, s->text_end, is_accepted);
	return s->end > from;
}

/*
 * Reads up to nine digits, or a lone 0, and returns their end, or NULL if there
 * are none.  The text must have at least one byte more than that.
 */
static inline const char *
read_small_integer(const char *at, uint32 *value)
{
	const char *limit = at + SMALL_INTEGER_DIGITS;

	if (!is_digit(*at))
		return NULL;
	*value = *at++ - '0';
	while (*value != 0 && is_digit(*at) && at < limit)
		*value = *value * 10 + (*at++ - '0');
	return at;
}

static pg_noinline bool
scan_any_number(JsonScanner *s)
{
	bool valid;

	s->end = s->start;
	accept_byte(s, '-');
	valid = accept_byte(s, '0') || accept_all(s, is_digit);
	if (accept_byte(s, '.'))
		valid &= accept_all(s, is_digit);
	if (accept_byte(s, 'e') || accept_byte(s, 'E'))
	{
		if (!accept_byte(s, '+'))
			accept_byte(s, '-');
		valid &= accept_all(s, is_digit);
	}
	return !accept_all(s, is_word_byte) && valid;
}

/*
 * Most numbers are small integers, such as lines and indexes, and take a fast
 * path.
 */
bool
json_scan_number(JsonScanner *s)
{
	uint32 value;

	if (s->text_end - s->start <= SMALL_INTEGER_DIGITS)
		return scan_any_number(s);
	s->end = read_small_integer(s->start, &value);
	return (s->end && (*s->end == ',' || *s->end == '}')) || scan_any_number(s);
}

bool
json_scan_word(JsonScanner *s)
{
	Str word;

	s->end = s->start + 1;
	if (is_word_byte(*s->start))
		accept_all(s, is_word_byte);
	word = (Str){s->start, s->end - s->start};
	if (str_equal(word, STR("true")))
		s->token = TOKEN_TRUE;
	else if (str_equal(word, STR("false")))
		s->token = TOKEN_FALSE;
	else if (str_equal(word, STR("null")))
		s->token = TOKEN_NULL;
	else
		return false;
	return true;
}

uint32
json_scan_small_integers(JsonScanner *s, int64 *values, uint32 room)
{
	const char *text_end = s->text_end;
	const char *at = s->start;
	const char *last = NULL;
	uint32 count = 0;

	/* The digits, a comma and a space are all within the text. */
	while (count < room && text_end - at >= SMALL_INTEGER_DIGITS + 2)
	{
		uint32 value;
		const char *end = read_small_integer(at, &value);

		if (end == NULL || (*end != ',' && *end != ']'))
			break;
		values[count++] = value;
		last = end;
		if (*end == ']')
			break;
		at = end + 1;
		if (unlikely(*at == ' '))
			at++;
	}
	if (count > 0)
		s->end = last;
	return count;
}

/* The character for which a backslash and this letter stand, else zero. */
static char
escaped_character(char letter)
{
	static const char characters[256] = {
		['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
		['f'] = '\f', ['n'] = '\n',	 ['r'] = '\r', ['t'] = '\t'};

	return characters[(uint8) letter];
}

/* Extends an invalid token over the next whole character, if there is one. */
static bool
blame_next_character(JsonScanner *s)
{
	if (s->end < s->text_end)
		s->end +=
			Min(pg_utf_mblen((const uint8 *) s->end), s->text_end - s->end);
	return false;
}

/* Takes in what follows a backslash. */
static bool
scan_escape(JsonScanner *s)
{
	if (accept_byte(s, 'u'))
	{
		for (int i = 0; i < 4; i++, s->end++)
		{
			if (s->end == s->text_end || !is_hex_digit(*s->end))
				return blame_next_character(s);
		}
		return true;
	}
	if (s->end == s->text_end)
		return false;
	if (escaped_character(*s->end))
	{
		s->end++;
		return true;
	}
	s->start = s->end;
	return blame_next_character(s);
}

bool
json_scan_rest_of_string(JsonScanner *s, const char *at)
{
	for (s->end = at; !accept_byte(s, '"');
		 s->end = skip_plain(s->end, s->text_end))
	{
		CHECK_FOR_INTERRUPTS();
		if (accept_byte(s, '\\'))
		{
			s->has_escapes = true;
			if (!scan_escape(s))
				return false;
		}
		else if (s->end == s->text_end || !is_plain(*s->end))
			return false;
	}
	return true;
}

/* The code unit of a \uXXXX, whose digits have been checked. */
static pg_wchar
code_unit(const char *escape)
{
	char digits[5] = {0};

	memcpy(digits, escape + 2, 4);
	return (pg_wchar) strtoul(digits, NULL, 16);
}

/* De-escapes one character, and returns the position after it. */
static const char *
unescape_one(StringInfo out, const char *escape, const char *end)
{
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
	append_character(out, code);
	return escape;
}

void
json_append_unescaped(StringInfo out, Str written)
{
	const char *from = written.data;
	const char *end = from + written.len;

	while (from < end)
	{
		const char *to = skip_plain(from, end);

		CHECK_FOR_INTERRUPTS();
		append_str(out, (Str){from, to - from});
		from = to < end && *to == '\\' ? unescape_one(out, to, end) : to;
	}
}
