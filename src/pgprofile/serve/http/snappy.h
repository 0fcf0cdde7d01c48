/*
 * snappy.h
 *		Decompresses Snappy, which OpenTelemetry's collector may send.
 */
#ifndef PGPROFILE_SERVE_HTTP_SNAPPY_H
#define PGPROFILE_SERVE_HTTP_SNAPPY_H

#include "pgprofile/serve/http/http.h"

/*
 * Appends a block, or a stream in Snappy's framing format, to "out".  The
 * collector has sent both under the name "snappy".  Returns what is wrong with
 * the input, or NULL.
 *
 * What it produces is subtracted from "room".  If that does not suffice, it
 * stops and leaves "room" negative.
 */
extern const char *decompress_snappy(Str in, StringInfo out, int64 *room);

#endif
