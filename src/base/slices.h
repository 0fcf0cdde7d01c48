/*
 * slices.h
 *		Parts of a string, for rules that look at names and paths.
 */
#ifndef PROFILE_SLICES_H
#define PROFILE_SLICES_H

#include "base/base.h"

static inline bool
slice_contains(Str text, Str part)
{
	return text.len > 0 && memmem(text.data, text.len, part.data, part.len);
}

/* The text without its first count bytes. */
static inline Str
slice_from(Str text, size_t count)
{
	return count == 0 ? text : (Str){text.data + count, text.len - count};
}

/* The text without its last count bytes. */
static inline Str
slice_less(Str text, size_t count)
{
	return (Str){text.data, text.len - count};
}

/* The longest beginning that has only these characters. */
static inline Str
slice_while(Str text, const char *characters)
{
	size_t len = 0;

	while (len < text.len && strchr(characters, text.data[len]))
		len++;
	return (Str){text.data, len};
}

/* The text before the first of these characters, or all of it. */
static inline Str
slice_before(Str text, const char *stops)
{
	size_t len = 0;

	while (len < text.len && !strchr(stops, text.data[len]))
		len++;
	return (Str){text.data, len};
}

/* The text after the last of these characters, or all of it. */
static inline Str
slice_after_last(Str text, const char *stops)
{
	for (size_t i = text.len; i > 0; i--)
		if (strchr(stops, text.data[i - 1]))
			return slice_from(text, i);
	return text;
}

/* Whether the test holds for some word of a list, each ended by a space. */
static inline bool
any_word(Str text, bool (*test)(Str text, Str word), const char *list)
{
	for (const char *end; text.len > 0 && (end = strchr(list, ' '));
		 list = end + 1)
		if (test(text, (Str){list, end - list}))
			return true;
	return false;
}

#endif
