/*
 * fields.h
 *		Protobuf's wire format: a message is a sequence of numbered fields.
 *
 * The readers advance "at", which never passes "end", and return what is wrong
 * with the input, or NULL.  They are inlined, since a profile has a great many
 * fields of a few bytes each.
 */
#ifndef PROFILE_WIRE_FIELDS_H
#define PROFILE_WIRE_FIELDS_H

#include "wire/str.h"

/* The low bits of a field's tag.  The rest is its number. */
typedef enum WireType
{
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED32 = 5
} WireType;

#define WIRE_TYPE_BITS 3

typedef struct WireField
{
	uint64 number;
	WireType type;
	uint64 integer;		  /* the value of a WIRE_VARINT, or else 0 */
	const uint8 *content; /* the value as it is written, after any length */
} WireField;

static inline const char *
wire_take_varint(const uint8 **at, const uint8 *end, uint64 *result)
{
	uint64 value = 0;

	for (int shift = 0; shift < 64; shift += 7)
	{
		uint8 byte;

		if (unlikely(*at == end))
			return "a number is cut short";
		byte = *(*at)++;
		value |= (uint64) (byte & 0x7F) << shift;
		if (likely(byte < 0x80))
		{
			*result = value;
			return NULL;
		}
	}
	return "a number is longer than 10 bytes";
}

/*
 * The field's content ends at the new "at".  If the field is malformed, only
 * its number and type are valid; the number is 0 if the tag could not be read.
 */
static pg_attribute_always_inline const char *
wire_take_field(const uint8 **at, const uint8 *end, WireField *field)
{
	uint64 tag = 0;
	uint64 len = 0;
	const char *fault = wire_take_varint(at, end, &tag);

	*field = (WireField){.number = tag >> WIRE_TYPE_BITS,
						 .type = tag & ((1 << WIRE_TYPE_BITS) - 1),
						 .content = *at};
	if (unlikely(field->number == 0))
		return fault ? fault : "a field has the number 0";

	if (field->type == WIRE_VARINT)
		return wire_take_varint(at, end, &field->integer);
	if (field->type == WIRE_BYTES)
	{
		fault = wire_take_varint(at, end, &len);
		field->content = *at;
	}
	else if (field->type == WIRE_FIXED64)
		len = 8;
	else if (field->type == WIRE_FIXED32)
		len = 4;
	else
		return "a field has an unknown wire type";
	if (unlikely(len > (uint64) (end - *at)))
		return "a field is cut short";
	*at += len;
	return fault;
}

static inline void
wire_put_varint(StringInfo out, uint64 value)
{
	for (; value >= 0x80; value >>= 7)
		appendStringInfoCharMacro(out, (char) (value | 0x80));
	appendStringInfoCharMacro(out, (char) value);
}

/* A length, then the bytes. */
static inline void
wire_put_str(StringInfo out, Str content)
{
	wire_put_varint(out, content.len);
	append_str(out, content);
}

static inline void
wire_put_integer(StringInfo out, int number, uint64 value)
{
	wire_put_varint(out, number << WIRE_TYPE_BITS | WIRE_VARINT);
	wire_put_varint(out, value);
}

static inline void
wire_put_bytes(StringInfo out, int number, Str content)
{
	wire_put_varint(out, number << WIRE_TYPE_BITS | WIRE_BYTES);
	wire_put_str(out, content);
}

#endif
