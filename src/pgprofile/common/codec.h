/*
 * codec.h
 *		gzip, xz, zstd and UTF-16, decoded a piece at a time.
 */
#ifndef PGPROFILE_COMMON_CODEC_H
#define PGPROFILE_COMMON_CODEC_H

#include "pgprofile/common/cli.h"

#include "wire/transfer.h"

/* The number of bytes that codec_for() needs. */
#define CODEC_MAGIC_BYTES 5

typedef struct Codec
{
	const char *name;
	void *(*begin)(void);

	/*
	 * Decodes what it can, and returns what is wrong with the data, or NULL.  A
	 * step that neither reads nor writes needs more input.
	 */
	const char *(*step)(void *state, Transfer *transfer);
	void (*end)(void *state);
} Codec;

extern const Codec gzip_codec;
extern const Codec zstd_codec;

/* HTTP's "deflate", which has no signature for codec_for() to find. */
extern const Codec deflate_codec;

/* The codec whose signature begins the null-terminated data, or NULL. */
extern const Codec *codec_for(const char *start);

#endif
