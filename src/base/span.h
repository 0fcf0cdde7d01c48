/*
 * span.h
 *		A cursor that cannot leave its part of a binary file, and errors that
 *		name a byte.
 */
#ifndef PROFILE_SPAN_H
#define PROFILE_SPAN_H

#include "base/base.h"

typedef struct BinaryFile
{
	const char *format;
	Str data;
} BinaryFile;

/* The unread rest of a part of a file.  Copy it to save a position. */
typedef struct Span
{
	const uint8 *at;
	const uint8 *end;
	const BinaryFile *file;
} Span;

static inline Span
span_of(const BinaryFile *file)
{
	const uint8 *start = (const uint8 *) file->data.data;

	return (Span){start, start + file->data.len, file};
}

static inline size_t
span_left(Span in)
{
	return in.end - in.at;
}

static inline Str
span_as_str(Span in)
{
	return (Str){(const char *) in.at, span_left(in)};
}

/* The cursor's offset in the decompressed file. */
static inline uint32
span_offset(Span in)
{
	return (const char *) in.at - in.file->data.data;
}

/* Raises input_error() at the cursor's byte. */
#define span_fail(in, ...)                                                     \
	input_error(ERRCODE_INVALID_BINARY_REPRESENTATION, (in).file->format,      \
				psprintf("byte %u", span_offset(in)), __VA_ARGS__)

extern void span_cut_short(Span in, uint64 wanted, const char *what)
	__attribute__((noreturn, cold));

/* Moves past the next len bytes, and returns a cursor on them. */
static inline Span
span_take(Span *in, uint64 len, const char *what)
{
	if (unlikely(len > span_left(*in)))
		span_cut_short(*in, len, what);
	in->at += len;
	return (Span){in->at - len, in->at, in->file};
}

#endif
