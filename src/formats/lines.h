/*
 * lines.h
 *		The lines of a text format, however the file was saved.
 *
 * Lines end with LF or CRLF, or with CR in a file that has no LF.  Blank lines
 * and blanks at the end of a line are passed over, so a reader cannot give
 * them a meaning.  Nothing is copied.
 */
#ifndef PROFILE_LINES_H
#define PROFILE_LINES_H

#include "model/profile.h"

typedef struct Lines
{
	Str line; /* the current one, never empty */
	uint32 number;
	Str rest;
	char terminator;
	int64 repaired_names; /* see lines_name() */
	ProfileFormat format; /* for messages */
} Lines;

/* A cursor before the first line.  Copy it to look ahead. */
extern Lines lines_open(Str text, ProfileFormat format);

static inline bool
is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static inline Str
without_trailing_blanks(Str s)
{
	while (s.len > 0 && is_blank(s.data[s.len - 1]))
		s.len--;
	return s;
}

/* Moves to the next line, or returns false at the end. */
static inline bool
lines_next(Lines *lines)
{
	while (lines->rest.len > 0)
	{
		Str rest = lines->rest;
		const char *end = memchr(rest.data, lines->terminator, rest.len);
		size_t len = end ? (size_t) (end - rest.data) : rest.len;
		size_t taken = len + (end != NULL);

		CHECK_FOR_INTERRUPTS();
		lines->rest = (Str){rest.data + taken, rest.len - taken};
		lines->line = without_trailing_blanks((Str){rest.data, len});
		lines->number++;
		if (lines->line.len > 0)
			return true;
	}
	return false;
}

/* "line 3" */
extern char *lines_place(const Lines *lines);

/* Raises input_error() at the current line. */
#define lines_fail(lines, ...)                                                 \
	input_error(ERRCODE_INVALID_TEXT_REPRESENTATION,                           \
				format_name((lines)->format), lines_place(lines), __VA_ARGS__)

/*
 * Like profile_name(), but bytes that are not UTF-8 become U+FFFD, since
 * profilers print symbols unchecked.  Each distinct such name is counted.
 */
extern StringId lines_name(Lines *lines, Profile *p, Str name);

#endif
