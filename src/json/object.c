/*
 * object.c
 *		Free-form JSON objects: putting them together, and looking into them.
 */
#include "json/object.h"

#include "json/canonical.h"
#include "json/writer.h"

static StringInfo
begin_member(JsonObject *object, Str key)
{
	if (object->text.data == NULL)
		initStringInfo(&object->text);
	if (object->text.len == 0)
		json_begin_object(&object->text);
	json_write_key(&object->text, key);
	return &object->text;
}

void
json_object_add(JsonObject *object, Str key, Str json)
{
	expect_memory(json.len);
	json_write_raw(begin_member(object, key), json);
}

void
json_object_add_string(JsonObject *object, Str key, Str text)
{
	json_write_string(begin_member(object, key), text);
}

void
json_object_add_integer(JsonObject *object, Str key, int64 value)
{
	json_write_integer(begin_member(object, key), value);
}

void
json_object_take_as(JsonObject *object, Str key, JsonCursor *c)
{
	StringInfo text = begin_member(object, key);

	json_write_raw(text, json_skip(c));
}

void
json_object_take(JsonObject *object, JsonCursor *c)
{
	json_object_take_as(object, json_key(c), c);
}

void
json_object_add_others(JsonObject *object, Str from, Str except)
{
	JsonCursor *c = json_open_object(from);

	while (json_next_key(c))
	{
		if (str_equal(json_key(c), except))
			json_skip(c);
		else
			json_object_take(object, c);
	}
	json_close(c);
}

Str
json_object_finish(JsonObject *object, const char *format)
{
	StringInfoData canonical;
	JsonCursor *c;

	if (object->text.len == 0)
		return NO_STR;
	json_end_object(&object->text);

	/* Rewriting takes two copies, and the caller keeps a third. */
	expect_memory((uint64) object->text.len * 3);
	initStringInfo(&canonical);
	c = json_open(str_of_buffer(&object->text), format, "$.*");
	json_append_canonical(&canonical, c);
	json_close(c);
	resetStringInfo(&object->text);
	return str_of_buffer(&canonical);
}

JsonCursor *
json_open_object(Str object)
{
	JsonCursor *c = json_open(object.data ? object : STR("{}"), "profile", "$");

	json_enter_object(c);
	return c;
}

Str
json_member(Str object, Str key)
{
	JsonCursor *c = json_open_object(object);
	Str found = NO_STR;

	while (json_next_key(c))
	{
		bool wanted = str_equal(json_key(c), key);
		Str value = json_skip(c);

		if (wanted)
			found = value;
	}
	json_close(c);
	return found;
}

Str
json_member_of(Str json, Str key)
{
	return str_starts_with(json, STR("{")) ? json_member(json, key) : NO_STR;
}

Str
json_string_member(Str json, Str key)
{
	Str value = json_member_of(json, key);

	return str_starts_with(value, STR("\"")) ? value : NO_STR;
}

Str
json_text(Str json)
{
	Str text = NO_STR;
	JsonCursor *c;

	if (json.data == NULL)
		return NO_STR;
	c = json_open(json, "profile", "$");
	if (json_peek(c) == TOKEN_STRING || json_peek(c) == TOKEN_NUMBER)
	{
		text = json_read_text(c);
		text.data = pnstrdup(text.data, text.len);
	}
	else
		json_skip(c);
	json_close(c);
	return text;
}
