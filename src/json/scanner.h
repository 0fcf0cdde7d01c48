/*
 * scanner.h
 *		Splits JSON text into tokens, for the cursor.
 *
 * It accepts the same tokens as PostgreSQL's json type, and reports the same
 * bytes for an invalid one.  It copies nothing, needs no terminator or padding
 * after the text, and can be cancelled within a token.  Punctuation and strings
 * without escapes are nearly all of a document, so they are scanned inline,
 * which gives each caller its own branch prediction.
 */
#ifndef PROFILE_JSON_SCANNER_H
#define PROFILE_JSON_SCANNER_H

#include "json/plain.h"
#include "json/token.h"

/* A scanner that stands before the first token. */
static inline JsonScanner
json_scanner(Str text)
{
	return (JsonScanner){.text_start = text.data,
						 .text_end = text.data + text.len,
						 .end = text.data};
}

/* The first byte from here on that is not white space, else the end. */
extern const char *json_skip_space(const char *at, const char *end);

/* For json_scan() alone. */
extern const uint8 json_token_by_first_byte[256];
extern bool json_scan_rest_of_string(JsonScanner *s, const char *at);
extern bool json_scan_number(JsonScanner *s);
extern bool json_scan_word(JsonScanner *s);

/*
 * Moves to the next token.  If that is invalid, returns false, with start and
 * end around the bytes to report.
 */
static pg_attribute_always_inline bool
json_scan(JsonScanner *s)
{
	const char *at = s->previous_end = s->end;

	if (unlikely(at == s->text_end || (uint8) *at <= ' '))
	{
		at = json_skip_space(at, s->text_end);
		if (at == s->text_end)
		{
			s->token = TOKEN_END;
			s->start = s->end = at;
			return true;
		}
	}
	s->start = at;
	s->token = json_token_by_first_byte[(uint8) *at];
	if (s->token >= FIRST_PUNCTUATION_TOKEN)
	{
		s->end = at + 1;
		return true;
	}
	if (s->token != TOKEN_STRING)
		return s->token == TOKEN_NUMBER ? json_scan_number(s)
										: json_scan_word(s);

	s->has_escapes = false;
	at = skip_plain(at + 1, s->text_end);
	if (unlikely(at == s->text_end || *at != '"'))
		return json_scan_rest_of_string(s, at);
	s->end = at + 1;
	return true;
}

/*
 * If the token is a string without escapes and a colon comes next, as in "id":,
 * gives the inside of the string.  json_scan() must follow to find the value.
 */
static pg_attribute_always_inline bool
json_scan_first_key(JsonScanner *s, Str *key)
{
	if (s->token != TOKEN_STRING || s->has_escapes || s->end == s->text_end ||
		*s->end != ':')
		return false;
	*key = (Str){s->start + 1, s->end - s->start - 2};
	s->end++;
	return true;
}

/* Likewise if the token is the comma before such a key. */
static pg_attribute_always_inline bool
json_scan_later_key(JsonScanner *s, Str *key)
{
	const char *open = s->end;
	const char *close;

	if (s->token != TOKEN_COMMA || unlikely(s->text_end - open < 4))
		return false;
	if (*open == ' ')
		open++;
	if (unlikely(*open != '"'))
		return false;
	close = skip_plain(open + 1, s->text_end - 2);
	if (unlikely(memcmp(close, "\":", 2) != 0))
		return false;
	*key = (Str){open + 1, close - open - 1};
	s->end = close + 2;
	return true;
}

/*
 * Reads array elements, from the current token on, for as long as each is at
 * most nine digits with "," or "]" directly after it.  Returns how many, which
 * may be none.  After any, json_scan() must follow, and finds that punctuation.
 */
extern uint32 json_scan_small_integers(JsonScanner *s, int64 *values,
									   uint32 room);

/* Appends what the inside of a string token stands for. */
extern void json_append_unescaped(StringInfo out, Str written);

#endif
