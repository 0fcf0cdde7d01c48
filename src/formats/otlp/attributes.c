/*
 * otlp/attributes.c
 *		Writes OTLP's keys and values as JSON.
 */
#include "formats/otlp/attributes.h"

#include <math.h>

#include "common/shortest_dec.h"

#include "formats/fields.h"
#include "json/writer.h"

#define MAX_VALUE_DEPTH 64

/* An array or a list of pairs that is being written. */
typedef struct OpenList
{
	Span rest;
	int item_number;
	bool has_keys;
} OpenList;

typedef struct ValueWriter
{
	OtlpDictionary *d;
	StringInfo out;
	OpenList open[MAX_VALUE_DEPTH];
	int depth;
} ValueWriter;

/*
 * Agents can send a process's environment and its arguments, which may hold
 * secrets.
 */
static bool
is_kept(Str key)
{
	return !str_starts_with(key, STR("process.environment_variable.")) &&
		   !str_equal(key, STR("process.command_line")) &&
		   !str_equal(key, STR("process.command_args"));
}

static void
write_double(StringInfo out, ProtobufField *field)
{
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];
	uint64 bits = protobuf_fixed64(field);
	double value;

	memcpy(&value, &bits, sizeof(value));
	double_to_shortest_decimal_buf(value, digits);
	if (isfinite(value))
		json_write_raw(out, str_of(digits));
	else
		json_write_string(out, str_of(digits));
}

static void
open_list(ValueWriter *w, OpenList list)
{
	check_limit(w->depth + 1, MAX_VALUE_DEPTH, "nesting of an attribute");
	w->open[w->depth++] = list;
	if (list.has_keys)
		json_begin_object(w->out);
	else
		json_begin_array(w->out);
}

/* Writes an AnyValue, or opens it if it is a list. */
static void
begin_value(ValueWriter *w, Span message)
{
	ProtobufField value = {0};
	ProtobufField field;

	while (protobuf_next(&message, &field))
	{
		if (field.number <= OTLP_VALUE_STRING_INDEX)
			value = field;
	}
	switch (value.number)
	{
		case OTLP_VALUE_STRING:
			json_write_string(w->out, otlp_text(w->d, protobuf_bytes(&value)));
			break;
		case OTLP_VALUE_STRING_INDEX:
			json_write_string(
				w->out,
				otlp_string(w->d, protobuf_integer(&value), value.place));
			break;
		case OTLP_VALUE_BYTES:
			json_write_string(w->out, otlp_hex(w->d, protobuf_bytes(&value)));
			break;
		case OTLP_VALUE_BOOL:
			json_write_bool(w->out, protobuf_integer(&value) != 0);
			break;
		case OTLP_VALUE_INTEGER:
			json_write_integer(w->out, (int64) protobuf_integer(&value));
			break;
		case OTLP_VALUE_DOUBLE:
			write_double(w->out, &value);
			break;
		case OTLP_VALUE_ARRAY:
		case OTLP_VALUE_PAIRS:
			open_list(w, (OpenList){protobuf_bytes(&value), OTLP_LIST_ITEM,
									value.number == OTLP_VALUE_PAIRS});
			break;
		default:
			json_write_null(w->out);
	}
}

/* Writes a KeyValue, or opens its value if that is a list. */
static void
begin_pair(ValueWriter *w, Span message)
{
	Span key = {message.at, message.at, message.file};
	Span value = key;
	Str text;
	ProtobufField field;

	while (protobuf_next(&message, &field))
	{
		if (field.number == OTLP_PAIR_KEY && span_left(field.content) > 0)
			key = protobuf_bytes(&field);
		else if (field.number == OTLP_PAIR_KEY_INDEX &&
				 protobuf_integer(&field) != 0)
			key = otlp_entry(w->d, OTLP_STRINGS, field.integer, field.place);
		else if (field.number == OTLP_PAIR_VALUE)
			value = protobuf_bytes(&field);
	}
	text = otlp_text(w->d, key);
	if (!is_kept(text))
		return;
	json_write_key(w->out, text);
	begin_value(w, value);
}

static void
finish_lists(ValueWriter *w)
{
	while (w->depth > 0)
	{
		OpenList *list = &w->open[w->depth - 1];
		ProtobufField field;

		check_metadata_bytes(w->out->len);
		if (protobuf_next(&list->rest, &field))
		{
			if (field.number == list->item_number && list->has_keys)
				begin_pair(w, protobuf_bytes(&field));
			else if (field.number == list->item_number)
				begin_value(w, protobuf_bytes(&field));
			continue;
		}
		if (list->has_keys)
			json_end_object(w->out);
		else
			json_end_array(w->out);
		w->depth--;
	}
}

static void
set_text(StringInfo buffer, Str text)
{
	if (buffer->data == NULL)
		initStringInfo(buffer);
	resetStringInfo(buffer);
	append_str(buffer, text);
}

void
otlp_read_attribute(OtlpDictionary *d, uint64 index, Span place,
					OtlpAttribute *attribute)
{
	Span message = otlp_entry(d, OTLP_ATTRIBUTES, index, place);
	Span value = {message.at, message.at, message.file};
	ValueWriter w = {d, &attribute->value};
	ProtobufField field;

	set_text(&attribute->key, NO_STR);
	set_text(&attribute->value, NO_STR);
	set_text(&attribute->unit, NO_STR);
	while (protobuf_next(&message, &field))
	{
		if (field.number == OTLP_ATTRIBUTE_VALUE)
			value = protobuf_bytes(&field);
		else if (field.number <= OTLP_ATTRIBUTE_UNIT)
			set_text(field.number == OTLP_ATTRIBUTE_KEY ? &attribute->key
														: &attribute->unit,
					 otlp_string(d, protobuf_integer(&field), field.place));
	}
	begin_value(&w, value);
	finish_lists(&w);
}

void
otlp_add_attribute(const OtlpAttribute *attribute, JsonObject *object)
{
	if (attribute->key.len == 0 || !is_kept(str_of_buffer(&attribute->key)))
		return;
	check_metadata_bytes((uint64) object->text.len + attribute->key.len +
						 attribute->value.len);
	json_object_add(object, str_of_buffer(&attribute->key),
					str_of_buffer(&attribute->value));
}

void
otlp_add_listed(OtlpDictionary *d, ProtobufField *indexes,
				OtlpAttribute *scratch, JsonObject *object)
{
	uint64 index;

	while (protobuf_next_integer(indexes, &index))
	{
		otlp_read_attribute(d, index, indexes->place, scratch);
		otlp_add_attribute(scratch, object);
	}
}

Str
otlp_inline_attributes(OtlpDictionary *d, Span message, int number)
{
	ValueWriter w = {d};

	if (span_left(message) == 0)
		return NO_STR;
	w.out = makeStringInfo();
	open_list(&w, (OpenList){message, number, true});
	finish_lists(&w);
	return str_equal(str_of_buffer(w.out), STR("{}")) ? NO_STR
													  : str_of_buffer(w.out);
}
