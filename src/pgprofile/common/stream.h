/*
 * stream.h
 *		Reads a file or pipe, decompressing it and converting UTF-16.
 *
 * Bytes are returned as soon as they can be decoded, so a pipe need not close
 * first.  The bytes that precede an error are returned before it is reported.
 */
#ifndef PGPROFILE_COMMON_STREAM_H
#define PGPROFILE_COMMON_STREAM_H

#include "pgprofile/common/cli.h"

/* The approximate maximum that one stream_read() appends. */
#define STREAM_READ_BYTES (64 * 1024)

typedef struct Stream Stream;

/* Takes over the descriptor, and reads enough to detect its compression. */
extern Stream *stream_open(int fd);
extern void stream_close(Stream *stream);

/* Appends at least a byte, or returns false: at the end, or at an error. */
extern bool stream_read(Stream *stream, StringInfo buffer);

/* Why stream_read() has returned false, or NULL for a proper end. */
extern const char *stream_error(const Stream *stream);

/* How much of a compressed or converted file has been decoded, or else 0. */
extern int64 stream_encoded_bytes(const Stream *stream);

/*
 * If the bytes read came straight out of gzip, their gzipped form, else NULL.
 * That copy grows with the stream, until stream_forget_gzipped().
 */
extern const StringInfoData *stream_gzipped(const Stream *stream);
extern void stream_forget_gzipped(Stream *stream);

#endif
