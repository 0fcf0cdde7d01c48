/*
 * str.h
 *		Byte strings.
 *
 * The files of wire/ are linked into both the extension and pgprofile.  So they
 * include c.h rather than postgres.h, and return errors rather than raise them.
 * They keep no global state, since pgprofile serve has many threads.
 */
#ifndef PROFILE_WIRE_STR_H
#define PROFILE_WIRE_STR_H

#include "c.h"

#include "lib/stringinfo.h"

/* Bytes that somebody else owns, not terminated.  Null data means absent. */
typedef struct Str
{
	const char *data;
	size_t len;
} Str;

#define NO_STR ((Str){NULL, 0})
#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})

/* The same, to initialize a static variable. */
/* clang-format off */
#define STR_INIT(literal) {"" literal, sizeof(literal) - 1}
/* clang-format on */

/* Sets of characters, for strspn() and the like. */
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"

static inline Str
str_of(const char *cstring)
{
	return (Str){cstring, strlen(cstring)};
}

static inline Str
str_of_buffer(const StringInfoData *buffer)
{
	return (Str){buffer->data, buffer->len};
}

static inline void
append_str(StringInfo out, Str s)
{
	if (s.len > 0)
		appendBinaryStringInfo(out, s.data, (int) s.len);
}

static inline bool
str_equal(Str a, Str b)
{
	return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool
str_starts_with(Str s, Str prefix)
{
	return s.len >= prefix.len && str_equal((Str){s.data, prefix.len}, prefix);
}

static inline bool
str_ends_with(Str s, Str suffix)
{
	return s.len >= suffix.len &&
		   str_equal((Str){s.data + s.len - suffix.len, suffix.len}, suffix);
}

/* The text without a UTF-8 byte-order mark at its start. */
static inline Str
str_without_bom(Str s)
{
	Str mark = STR("\xef\xbb\xbf");

	return str_starts_with(s, mark) ? (Str){s.data + mark.len, s.len - mark.len}
									: s;
}

#endif
