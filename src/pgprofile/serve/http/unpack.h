/*
 * unpack.h
 *		Decompresses requests and the files in them, up to a limit.
 *
 * unpack_body() and unpack_file() append to "out", and subtract from "room" all
 * that they produce, in every layer.  Once it has run out they refuse with 413.
 */
#ifndef PGPROFILE_SERVE_HTTP_UNPACK_H
#define PGPROFILE_SERVE_HTTP_UNPACK_H

#include "pgprofile/serve/http/http.h"

/* Whether this Content-Encoding, which may be NULL, leaves a body as it is. */
extern bool is_identity(const char *encoding);

/* Decodes any other Content-Encoding. */
extern bool unpack_body(Str in, const char *encoding, StringInfo out,
						int64 *room, Refusal *refusal);

/* Appends what the first bytes of such a body yield, up to about so many. */
extern void unpack_start(Str in, const char *encoding, StringInfo out,
						 int64 room);

/* Copies a file, decoding it if its first bytes show compression or UTF-16. */
extern bool unpack_file(Str in, StringInfo out, int64 *room, Refusal *refusal);

/* Subtracts from the room, or refuses. */
extern bool take_room(int64 *room, size_t bytes, Refusal *refusal);

/* The same refusal, for a request that has another limit than --max-size. */
extern bool refuse_size(Refusal *refusal, int64 limit);

#endif
