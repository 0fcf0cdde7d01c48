/*
 * stream.h
 *		A file or pipe, with its compression and UTF-16 undone.
 *
 * Bytes are handed on as soon as they can be decoded, so a pipe need not close
 * first.  Those that precede a fault are handed on before it is reported.
 */
#ifndef PGPROFILE_COMMON_STREAM_H
#define PGPROFILE_COMMON_STREAM_H

#include "pgprofile/common/cli.h"

/* About as much as one stream_read() appends at most. */
#define STREAM_READ_BYTES (64 * 1024)

typedef struct Stream Stream;

/* Takes over the descriptor, and reads enough to know how it is packed. */
extern Stream *stream_open(int fd);
extern void stream_close(Stream *stream);

/* Appends at least a byte, or returns false: at the end, or at an error. */
extern bool stream_read(Stream *stream, StringInfo buffer);

/* Why stream_read() has returned false, or NULL for a proper end. */
extern const char *stream_error(const Stream *stream);

/*
 * If the bytes read came straight out of gzip, their gzipped form, else NULL.
 * That copy grows with the stream, until stream_forget_gzipped().
 */
extern const StringInfoData *stream_gzipped(const Stream *stream);
extern void stream_forget_gzipped(Stream *stream);

#endif
