/*
 * protobuf.c
 *		Reads protobuf's wire format.
 */
#include "read/protobuf.h"

static inline const char *
try_varint(Span *in, uint64 *value)
{
	*value = 0;
	for (int shift = 0; shift < 64; shift += 7)
	{
		if (in->at == in->end)
			return "a number is cut short";
		*value |= (uint64) (*in->at & 0x7F) << shift;
		if (*in->at++ < 0x80)
			return NULL;
	}
	return "a number is longer than 10 bytes";
}

const char *
protobuf_try_field(Span *message, ProtobufField *field)
{
	const char *fault;
	uint64 tag;
	uint64 len = 0;

	field->place = *message;
	fault = try_varint(message, &tag);
	field->number = tag >> WIRE_TYPE_BITS;
	field->wire_type = tag & ((1 << WIRE_TYPE_BITS) - 1);
	field->content = *message;
	if (fault)
		return fault;
	if (field->number == 0)
		return "a field has the number 0";

	switch (field->wire_type)
	{
		case WIRE_VARINT:
			fault = try_varint(message, &field->integer);
			break;
		case WIRE_BYTES:
			fault = try_varint(message, &len);
			field->content = *message;
			break;
		case WIRE_FIXED64:
			len = 8;
			break;
		case WIRE_FIXED32:
			len = 4;
			break;
		default:
			return "a field has an unknown wire type";
	}
	if (len > span_left(*message))
		return "a field is cut short";
	message->at += len;
	field->content.end = message->at;
	return fault;
}

bool
protobuf_next(Span *message, ProtobufField *field)
{
	const char *fault;

	if (message->at == message->end)
		return false;
	CHECK_FOR_INTERRUPTS();
	fault = protobuf_try_field(message, field);
	if (fault)
		span_fail(field->place, "%s", fault);
	return true;
}

static inline void
expect_wire_type(const ProtobufField *field, WireType expected)
{
	if (unlikely(field->wire_type != expected))
		span_fail(field->place, "field %llu has wire type %d, not %d",
				  (unsigned long long) field->number, field->wire_type,
				  expected);
}

uint64
protobuf_integer(const ProtobufField *field)
{
	expect_wire_type(field, WIRE_VARINT);
	return field->integer;
}

Span
protobuf_bytes(const ProtobufField *field)
{
	expect_wire_type(field, WIRE_BYTES);
	return field->content;
}

bool
protobuf_next_integer(ProtobufField *field, uint64 *value)
{
	const char *fault;

	if (field->wire_type != WIRE_BYTES)
		expect_wire_type(field, WIRE_VARINT);
	if (field->content.at == field->content.end)
		return false;
	fault = try_varint(&field->content, value);
	if (fault)
		span_fail(field->place, "%s", fault);
	return true;
}

FlatMessage
protobuf_flat_message(const ProtobufField *outer)
{
	FlatMessage flat = {.place = outer->place};
	Span message = protobuf_bytes(outer);
	ProtobufField field;

	while (protobuf_next(&message, &field))
	{
		if (field.number <= MAX_FLAT_FIELD && field.wire_type == WIRE_VARINT)
		{
			flat.fields[field.number] = field.integer;
			flat.is_present[field.number] = true;
		}
	}
	return flat;
}
