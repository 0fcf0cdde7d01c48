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
extern Str unwrap_input(Str file, const char *format);

/*
 * What a file of a megabyte may decompress to.  Text in lines compresses best,
 * and its readers copy only names.  The JSON readers may copy a string of any
 * length a few times, and the binary ones may also escape each of its bytes.
 */
#define SMALL_FILE_LINES_BYTES (250 * MEGABYTE)
#define SMALL_FILE_JSON_BYTES (128 * MEGABYTE)
#define SMALL_FILE_BINARY_BYTES (80 * MEGABYTE)

/* Applies one of those.  unwrap_input() has applied the largest. */
extern void check_unwrapped_size(size_t bytes, int64 limit);

/*
 * Raises an error unless the text, found at this offset of the input, is UTF-8.
 */
extern void require_utf8(Str text, size_t offset, const char *format);

#endif
