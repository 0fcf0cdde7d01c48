/*
 * message.c
 *		Walks through a protobuf message in a request.
 */
#include "pgprofile/serve/protocols/message.h"

bool
message_next(Str *message, MessageField *field)
{
	const uint8 *at = (const uint8 *) message->data;
	const uint8 *end;
	WireField wire;

	if (message->len == 0)
		return false;
	end = at + message->len;
	if (wire_take_field(&at, end, &wire) != NULL)
		return false;
	*field = (MessageField){wire.number, wire.integer, {"", 0}};
	field->has_content = wire.type == WIRE_BYTES;
	if (field->has_content)
		field->content = (Str){(const char *) wire.content, at - wire.content};
	*message = (Str){(const char *) at, end - at};
	return true;
}

bool
message_pair(Str message, MessageField *key, MessageField *value)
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
	return message.len == 0;
}
