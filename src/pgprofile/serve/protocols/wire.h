/*
 * wire.h
 *		As much of protobuf's wire format as the envelopes of profiles need.
 *
 *		while (wire_next(&message, &field))
 *			...
 *		if (message.length > 0)
 *			the message is malformed
 *
 * The extension's reader, base/protobuf.h, needs a backend for its errors.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_WIRE_H
#define PGPROFILE_SERVE_PROTOCOLS_WIRE_H

#include "pgprofile/serve/http/http.h"

/* Of integer and content, the one that the field does not have is zero. */
typedef struct WireField
{
	uint64 number;
	uint64 integer;
	Bytes content;
} WireField;

/* Takes a field off the message, unless that is empty or malformed. */
extern bool wire_next(Bytes *message, WireField *field);

/* Reads fields 1 and 2, as of a map's entry; false if it is malformed. */
extern bool wire_pair(Bytes message, WireField *key, WireField *value);

extern void wire_put_integer(StringInfo out, int number, uint64 value);
extern void wire_put_text(StringInfo out, int number, const char *text);

#endif
