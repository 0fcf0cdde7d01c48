/*
 * protobuf.c
 *		Reads protobuf's messages, and raises an error for a bad one.
 */
#include "base/protobuf.h"

static pg_attribute_always_inline const char *
try_field(Span *message, ProtobufField *field)
{
	const uint8 *at = message->at;
	WireField wire;
	const char *fault;

	field->place = *message;
	fault = wire_take_field(&at, message->end, &wire);
	field->number = wire.number;
	field->wire_type = wire.type;
	if (unlikely(fault != NULL))
		return fault;
	field->integer = wire.integer;
	field->content = (Span){wire.content, at, message->file};
	message->at = at;
	return NULL;
}

const char *
protobuf_try_field(Span *message, ProtobufField *field)
{
	return try_field(message, field);
}

static pg_attribute_always_inline bool
next_field(Span *message, ProtobufField *field)
{
	const char *fault;

	if (message->at == message->end)
		return false;
	CHECK_FOR_INTERRUPTS();
	fault = try_field(message, field);
	if (unlikely(fault != NULL))
		span_fail(field->place, "%s", fault);
	return true;
}

bool
protobuf_next(Span *message, ProtobufField *field)
{
	return next_field(message, field);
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
	fault = wire_take_varint(&field->content.at, field->content.end, value);
	if (fault)
		span_fail(field->place, "%s", fault);
	return true;
}

static uint64
take_fixed64(Span *in)
{
	const uint8 *bytes = span_take(in, sizeof(uint64), "a number").at;
	uint64 value = 0;

	for (size_t i = 0; i < sizeof(uint64); i++)
		value |= (uint64) bytes[i] << (i * BITS_PER_BYTE);
	return value;
}

uint64
protobuf_fixed64(const ProtobufField *field)
{
	Span content = field->content;

	expect_wire_type(field, WIRE_FIXED64);
	return take_fixed64(&content);
}

bool
protobuf_next_fixed64(ProtobufField *field, uint64 *value)
{
	if (field->wire_type != WIRE_BYTES)
		expect_wire_type(field, WIRE_FIXED64);
	if (field->content.at == field->content.end)
		return false;
	*value = take_fixed64(&field->content);
	return true;
}

static pg_attribute_always_inline FlatMessage
read_flat(Span message, int last, Span place)
{
	FlatMessage flat = {.place = place};
	ProtobufField field;

	Assert(last <= MAX_FLAT_FIELD);
	while (next_field(&message, &field))
	{
		if (field.number <= last)
		{
			flat.fields[field.number] = protobuf_integer(&field);
			flat.is_present[field.number] = true;
		}
	}
	return flat;
}

FlatMessage
protobuf_flat_message(const ProtobufField *outer, int last)
{
	return read_flat(protobuf_bytes(outer), last, outer->place);
}

FlatMessage
protobuf_flat_span(Span message, int last)
{
	return read_flat(message, last, message);
}
