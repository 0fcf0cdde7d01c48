/*
 * gunzip.h
 *		Decompresses gzip, a step at a time.
 *
 * Members that follow one another, as after "cat a.gz b.gz", are one file, and
 * each may be padded with zeros.  The caller chooses the size of each step, so
 * it can check for a cancel, or enforce a limit, however much the input
 * expands.
 */
#ifndef PROFILE_WIRE_GUNZIP_H
#define PROFILE_WIRE_GUNZIP_H

#include "wire/transfer.h"

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"

/* zlib's parameter windowBits also selects the header and the trailer. */
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define ZLIB_WINDOW_BITS MAX_WBITS

/* Start it zeroed.  It uses malloc(), unless z.zalloc and z.zfree are set. */
typedef struct Gunzip
{
	z_stream z;
	int window_bits;
} Gunzip;

/* Returns false if there is not enough memory. */
extern bool gunzip_begin(Gunzip *gunzip, int window_bits);

/*
 * Decompresses what it can, and returns what is wrong with the data, or NULL.
 * The fault lies at the first unread byte.  A step that neither reads nor
 * writes needs more input; if there is none, the data must be complete.
 */
extern const char *gunzip_step(Gunzip *gunzip, Transfer *transfer);

extern void gunzip_end(Gunzip *gunzip);

#endif
