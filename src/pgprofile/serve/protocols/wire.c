/*
 * wire.c
 *		As much of protobuf's wire format as the envelopes of profiles need.
 */
#include "pgprofile/serve/protocols/wire.h"

#define TYPE_BITS 3
#define VARINT 0
#define FIXED64 1
#define DELIMITED 2
#define FIXED32 5

static bool
take_varint(Bytes *from, uint64 *value)
{
	*value = 0;
	for (int shift = 0; shift < 64 && from->length > 0; shift += 7)
	{
		uint8 byte = *from->data++;

		from->length--;
		*value |= (uint64) (byte & 0x7F) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

bool
wire_next(Bytes *message, WireField *field)
{
	Bytes rest = *message;
	uint64 length = 0;
	uint64 tag;

	if (!take_varint(&rest, &tag))
		return false;
	*field = (WireField){.number = tag >> TYPE_BITS, .content = {"", 0}};
	switch (tag & ((1 << TYPE_BITS) - 1))
	{
		case VARINT:
			if (!take_varint(&rest, &field->integer))
				return false;
			break;
		case DELIMITED:
			if (!take_varint(&rest, &length))
				return false;
			field->content = (Bytes){rest.data, length};
			break;
		case FIXED64:
			length = sizeof(uint64);
			break;
		case FIXED32:
			length = sizeof(uint32);
			break;
		default:
			return false;
	}
	if (field->number == 0 || length > rest.length)
		return false;
	*message = (Bytes){rest.data + length, rest.length - length};
	return true;
}

bool
wire_pair(Bytes message, WireField *key, WireField *value)
{
	WireField field;

	*key = *value = (WireField){.content = {"", 0}};
	while (wire_next(&message, &field))
	{
		if (field.number == 1)
			*key = field;
		else if (field.number == 2)
			*value = field;
	}
	return message.length == 0;
}

static void
put_varint(StringInfo out, uint64 value)
{
	for (; value >= 0x80; value >>= 7)
		appendStringInfoChar(out, (char) (value | 0x80));
	appendStringInfoChar(out, (char) value);
}

void
wire_put_integer(StringInfo out, int number, uint64 value)
{
	put_varint(out, number << TYPE_BITS | VARINT);
	put_varint(out, value);
}

void
wire_put_text(StringInfo out, int number, const char *text)
{
	put_varint(out, number << TYPE_BITS | DELIMITED);
	put_varint(out, strlen(text));
	appendStringInfoString(out, text);
}
