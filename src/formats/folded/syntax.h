/*
 * folded/syntax.h
 *		The rules of a folded line on which the reader and the writer agree.
 */
#ifndef PROFILE_FOLDED_SYNTAX_H
#define PROFILE_FOLDED_SYNTAX_H

#include "base/decimal.h"
#include "formats/lines.h"

/* Cuts off the word after the last blanks, or returns NO_STR without any. */
static inline Str
cut_last_word(Str *text)
{
	size_t start = text->len;
	Str word;

	while (start > 0 && !is_blank(text->data[start - 1]))
		start--;
	if (start == 0)
		return NO_STR;
	word = (Str){text->data + start, text->len - start};
	*text = without_trailing_blanks((Str){text->data, start});
	return word;
}

static inline bool
is_count(Str word)
{
	int64 ignored;

	return decimal_to_int64(word, 0, &ignored, NULL);
}

/* A space keeps "#private" from being a comment; the reader takes one away. */
static inline bool
needs_comment_guard(Str name)
{
	size_t spaces = 0;

	while (spaces < name.len && name.data[spaces] == ' ')
		spaces++;
	return spaces < name.len && name.data[spaces] == '#';
}

#endif
