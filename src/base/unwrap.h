/*
 * unwrap.h
 *		From a file as it was saved to the bytes that a reader expects.
 */
#ifndef PROFILE_UNWRAP_H
#define PROFILE_UNWRAP_H

#include "base/base.h"

/*
 * Decompresses gzip, converts UTF-16 that has a byte-order mark to UTF-8, and
 * drops the mark.  No binary format begins with either signature, so this is
 * safe for all input.  The result is within MAX_INPUT_BYTES, and is copied only
 * if it had to be converted.
 */
extern Str unwrap_input(Str data, const char *format);

/*
 * Raises an error unless the text, found at this offset of the input, is UTF-8.
 */
extern void require_utf8(Str text, size_t offset, const char *format);

#endif
