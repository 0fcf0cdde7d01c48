/*
 * protobuf.h
 *		Reads protobuf's messages in place, a field at a time.
 *
 *		while (protobuf_next(&message, &field))
 *		{
 *			if (field.number == LINE_FUNCTION)
 *				function = protobuf_integer(&field);
 *		}
 *
 * wire/fields.h does the decoding.  This adds errors that name the byte, and
 * checks for a cancel.  Nothing is allocated, so no length in the input can ask
 * for memory.
 */
#ifndef PROFILE_PROTOBUF_H
#define PROFILE_PROTOBUF_H

#include "base/span.h"
#include "wire/fields.h"

typedef struct ProtobufField
{
	Span place; /* for messages */
	uint64 number;
	WireType wire_type;
	uint64 integer; /* the value of a WIRE_VARINT */
	Span content;	/* the value as it is written, less any length */
} ProtobufField;

/* Reads a field and returns NULL, or else says what is wrong with it. */
extern const char *protobuf_try_field(Span *message, ProtobufField *field);

/* Reads a field, or returns false at the end of the message. */
extern bool protobuf_next(Span *message, ProtobufField *field);

/* A field's value.  One of another wire type is an error. */
extern uint64 protobuf_integer(const ProtobufField *field);
extern uint64 protobuf_fixed64(const ProtobufField *field);
extern Span protobuf_bytes(const ProtobufField *field);

/* Takes the next integer out of a repeated field, packed or not. */
extern bool protobuf_next_integer(ProtobufField *field, uint64 *value);
extern bool protobuf_next_fixed64(ProtobufField *field, uint64 *value);

#define MAX_FLAT_FIELD 6

/* A message's integer fields by number, 0 where they are absent. */
typedef struct FlatMessage
{
	Span place;
	uint64 fields[MAX_FLAT_FIELD + 1];
	bool is_present[MAX_FLAT_FIELD + 1];
} FlatMessage;

/* Reads the fields numbered up to "last", which must all be integers. */
extern FlatMessage protobuf_flat_message(const ProtobufField *outer, int last);
extern FlatMessage protobuf_flat_span(Span message, int last);

#endif
