/*
 * perf/text.h
 *		Small steps over text, for the files that split perf's lines and names.
 */
#ifndef PROFILE_PERF_TEXT_H
#define PROFILE_PERF_TEXT_H

#include "formats/lines.h"
#include "model/unnamed.h"

#define ADDRESS_WIDTH 16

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

typedef struct Word
{
	Str text;	  /* empty at the end of the line */
	size_t width; /* with its padding, which the separating blank is not */
} Word;

static inline Word
word_after(const char *position, Str line)
{
	const char *start = position;
	const char *end;

	while (start < end_of(line) && is_blank(*start))
		start++;
	for (end = start; end < end_of(line) && !is_blank(*end);)
		end++;
	return (Word){between(start, end),
				  end - position - (start > position && position > line.data)};
}

static inline Word
next_word(Word word, Str line)
{
	return word_after(end_of(word.text), line);
}

static inline bool
is_number(Str s)
{
	for (size_t i = 0; i < s.len; i++)
	{
		if (s.data[i] < '0' || s.data[i] > '9')
			return false;
	}
	return s.len > 0;
}

static inline bool
is_address(Str s)
{
	return s.len > 0 && s.len <= ADDRESS_WIDTH && is_hex(s);
}

#endif
