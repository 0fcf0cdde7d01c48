/*
 * message.c
 *		Walks through a protobuf message in a request.
 */
#include "pgprofile/serve/protocols/message.h"

bool
message_next(Bytes *message, MessageField *field)
{
	const uint8 *at = (const uint8 *) message->data;
	const uint8 *end;
	WireField wire;

	if (message->length == 0)
		return false;
	end = at + message->length;
	if (wire_take_field(&at, end, &wire) != NULL)
		return false;
	*field = (MessageField){wire.number, wire.integer, {"", 0}};
	field->has_content = wire.type == WIRE_BYTES;
	if (field->has_content)
		field->content =
			(Bytes){(const char *) wire.content, at - wire.content};
	*message = (Bytes){(const char *) at, end - at};
	return true;
}

bool
message_pair(Bytes message, MessageField *key, MessageField *value)
{
	MessageField field;

	*key = *value = (MessageField){.content = {"", 0}};
	while (message_next(&message, &field))
	{
		if (field.number == 1)
			*key = field;
		else if (field.number == 2)
			*value = field;
	}
	return message.length == 0;
}
