/*
 * message.h
 *		Walks through a protobuf message in a request.
 *
 *		while (message_next(&message, &field))
 *			...
 *		if (message.len > 0)
 *			the message is malformed
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_MESSAGE_H
#define PGPROFILE_SERVE_PROTOCOLS_MESSAGE_H

#include "pgprofile/serve/http/http.h"

#include "wire/fields.h"

/* Of integer and content, the one that the field does not have is zero. */
typedef struct MessageField
{
	uint64 number;
	uint64 integer;
	Str content;
	bool has_content;
} MessageField;

/* Takes a field off the message, unless that is empty or malformed. */
extern bool message_next(Str *message, MessageField *field);

/* Reads fields 1 and 2, as of a map's entry; false if it is malformed. */
extern bool message_pair(Str message, MessageField *key, MessageField *value);

#endif
