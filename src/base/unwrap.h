/*
 * unwrap.h
 *		From a file as it was saved to the bytes that a reader expects.
 */
#ifndef PROFILE_UNWRAP_H
#define PROFILE_UNWRAP_H

#include "base/base.h"

/*
 * Undoes gzip, turns UTF-16 that has a byte-order mark into UTF-8, and drops
 * the mark.  No binary format begins like either, so this is safe for all
 * input.  The result is within MAX_INPUT_BYTES, and a copy only if it must be.
 */
extern Str unwrap_input(Str data, const char *format);

/* Refuses text that is not UTF-8.  It lies at this offset in the input. */
extern void require_utf8(Str text, size_t offset, const char *format);

#endif
