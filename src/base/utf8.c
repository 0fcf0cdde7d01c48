/*
 * utf8.c
 *		Makes valid UTF-8 of text whose encoding is in doubt.
 */
#include "base/utf8.h"

#include "mb/pg_wchar.h"

#define REPLACEMENT_CHARACTER 0xFFFD

void
append_character(StringInfo out, uint32 code)
{
	unsigned char utf8[MAX_MULTIBYTE_CHAR_LEN];

	if (code == 0 || is_utf16_surrogate_first(code) ||
		is_utf16_surrogate_second(code))
		code = REPLACEMENT_CHARACTER;
	unicode_to_utf8(code, utf8);
	appendBinaryStringInfo(out, (char *) utf8, pg_utf_mblen(utf8));
}

/* Half a surrogate pair, which Java writes as if it were a character, or 0. */
static uint32
surrogate_at(const uint8 *at, const uint8 *end)
{
	if (end - at < 3 || at[0] != 0xED || (at[1] & 0xE0) != 0xA0 ||
		(at[2] & 0xC0) != 0x80)
		return 0;
	return utf8_to_unicode(at);
}

/* Appends what bytes that are not UTF-8 stand for, and returns their number. */
static int
repair_character(StringInfo out, const uint8 *at, const uint8 *end,
				 bool *replaced)
{
	uint32 first = surrogate_at(at, end);
	uint32 second = first ? surrogate_at(at + 3, end) : 0;
	bool is_java_zero = end - at >= 2 && at[0] == 0xC0 && at[1] == 0x80;

	if (is_utf16_surrogate_first(first) && is_utf16_surrogate_second(second))
	{
		append_character(out, surrogate_pair_to_codepoint(first, second));
		return 6;
	}
	append_character(out, REPLACEMENT_CHARACTER);
	*replaced = true;
	if (first)
		return 3;
	return is_java_zero ? 2 : 1;
}

bool
append_repaired_utf8(StringInfo out, Str text)
{
	size_t valid = str_valid_length(text);
	const uint8 *at = (const uint8 *) text.data + valid;
	const uint8 *end = (const uint8 *) text.data + text.len;
	bool replaced = false;

	append_str(out, (Str){text.data, valid});

	/*
	 * Calling str_valid_length() after each bad byte would take quadratic time,
	 * since it reads ahead.
	 */
	while (at < end)
	{
		Str rest = {(const char *) at, end - at};
		int len = pg_encoding_verifymbchar(PG_UTF8, rest.data, (int) rest.len);

		CHECK_FOR_INTERRUPTS();
		if (len > 0)
			appendBinaryStringInfo(out, rest.data, len);
		else
			len = repair_character(out, at, end, &replaced);
		at += len;
	}
	return replaced;
}
