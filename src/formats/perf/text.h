/*
 * perf/text.h
 *		Small steps over text, for the files that split perf's lines and names.
 */
#ifndef PROFILE_PERF_TEXT_H
#define PROFILE_PERF_TEXT_H

#include "base/base.h"

static inline const char *
end_of(Str s)
{
	return s.data + s.len;
}

static inline Str
between(const char *start, const char *end)
{
	return (Str){start, end - start};
}

static inline const char *
find_last(Str s, char c)
{
	while (s.len > 0)
	{
		if (s.data[--s.len] == c)
			return end_of(s);
	}
	return NULL;
}

static inline bool
consists_of(Str s, const char *letters)
{
	for (size_t i = 0; i < s.len; i++)
	{
		if (s.data[i] == '\0' || strchr(letters, s.data[i]) == NULL)
			return false;
	}
	return s.len > 0;
}

#endif
