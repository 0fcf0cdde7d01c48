/*
 * jfr/value.c
 *		Steps over and decodes JFR's values, as their types describe them.
 *
 * The types come from the file too.  Every value must take a byte and nest only
 * so deep, which makes stepping over one linear in its size.
 */
#include "formats/jfr/value.h"

#include "mb/pg_wchar.h"

#include "base/utf8.h"

/* The JDK's types nest three deep, and its strings are two keys away. */
#define MAX_NESTING 16

/* A string's first byte. */
enum
{
	STRING_NULL = 0,
	STRING_EMPTY = 1,
	STRING_POOLED = 2,
	STRING_UTF8 = 3,
	STRING_UTF16 = 4, /* a varint for each unit */
	STRING_LATIN1 = 5
};

/* Unlike protobuf's, these end with a ninth byte of eight bits. */
uint64
jfr_read_varint(Span *in)
{
	uint64 value = 0;

	for (int shift = 0;; shift += 7)
	{
		uint64 byte = *span_take(in, 1, "a number").at;

		if (byte < 0x80 || shift == 56)
			return value | byte << shift;
		value |= (byte & 0x7F) << shift;
	}
}

uint32
jfr_read_count(Span *in)
{
	Span place = *in;
	uint64 count = jfr_read_varint(in);

	if (count > span_left(*in))
		span_fail(place, "a count of %llu exceeds the %zu bytes that follow",
				  (unsigned long long) count, span_left(*in));
	return count;
}

static inline void
spend(JfrChunk *chunk, uint64 work)
{
	JfrTally *tally = chunk->tally;

	CHECK_FOR_INTERRUPTS();
	tally->work += work;

	/*
	 * check_limit() is not used, since it would lower a limit that is already
	 * proportional to the input.
	 */
	if (unlikely(tally->work > tally->work_limit))
		limit_exceeded("number of values read through JFR constant pools",
					   (int64) tally->work_limit);
}

/* Moves past a string, and returns its encoding and its characters or key. */
static int
take_string(JfrChunk *chunk, Span *in, Span *content)
{
	Span place = span_take(in, 1, "a string");
	uint32 varints = 0;

	*content = *in;
	switch (*place.at)
	{
		case STRING_NULL:
		case STRING_EMPTY:
			break;
		case STRING_POOLED:
			varints = 1;
			break;
		case STRING_UTF16:
			varints = jfr_read_count(in);
			*content = *in;
			break;
		case STRING_UTF8:
		case STRING_LATIN1:
			*content = span_take(in, jfr_read_varint(in), "a string");
			break;
		default:
			span_fail(place, "a string has the unknown encoding %d", *place.at);
	}
	for (; varints > 0; varints--)
	{
		spend(chunk, 1);
		jfr_read_varint(in);
	}
	content->end = in->at;
	return *place.at;
}

static void
skip_primitive(JfrChunk *chunk, const JfrType *type, Span *in)
{
	Span content;

	switch (type->kind)
	{
		case JFR_STRING:
			take_string(chunk, in, &content);
			break;
		case JFR_BYTE:
			span_take(in, 1, "a number");
			break;
		case JFR_INT:
		case JFR_LONG:
			jfr_read_varint(in);
			break;
		case JFR_FLOAT:
			span_take(in, 4, "a number");
			break;
		case JFR_DOUBLE:
			span_take(in, 8, "a number");
			break;
		case JFR_RECORD:
			span_fail(*in, "type \"%s\" has no fields",
					  str_for_message(type->name));
	}
}

/* Moves past the first few of a record's fields. */
static void
skip_fields(JfrChunk *chunk, const JfrField *fields, uint32 count, Span *in)
{
	struct
	{
		const JfrField *next;
		const JfrField *end;
		uint32 values_left; /* of the field before the next */
	} levels[MAX_NESTING], *level = levels;

	level->next = fields;
	level->end = fields + count;
	level->values_left = 0;
	for (;;)
	{
		const JfrType *type;

		if (level->values_left == 0)
		{
			if (level->next != level->end)
				level->values_left =
					level->next++->is_array ? jfr_read_count(in) : 1;
			else if (level == levels)
				return;
			else
				level--;
			spend(chunk, 1);
			continue;
		}

		level->values_left--;
		spend(chunk, 1);
		type = level->next[-1].type;
		if (level->next[-1].is_pooled)
			jfr_read_varint(in);
		else if (type->fields.count == 0)
			skip_primitive(chunk, type, in);
		else if (++level == levels + MAX_NESTING)
			span_fail(*in, "type \"%s\" contains itself, or nests too deeply",
					  str_for_message(type->name));
		else
		{
			level->next = type->fields.items;
			level->end = level->next + type->fields.count;
			level->values_left = 0;
		}
	}
}

void
jfr_skip(JfrChunk *chunk, const JfrType *type, Span *in)
{
	JfrField field = {.type = type};

	skip_fields(chunk, &field, 1, in);
}

/* Moves past a key, and returns the constant that it names. */
static JfrValue
read_constant(JfrChunk *chunk, const JfrType *type, Span *in)
{
	Span place = *in;
	uint64 key = jfr_read_varint(in);
	uint32 offset = idmap_find(&type->constants, key);

	if (offset == NOT_FOUND)
	{
		chunk->tally->missing_constants += key != 0;
		return (JfrValue){NULL, place};
	}
	place = chunk->whole;
	place.at += offset - span_offset(place);
	return (JfrValue){type, place};
}

/* Moves from the start of a record to a field, or returns NULL. */
static const JfrField *
find_field(JfrChunk *chunk, JfrValue *record, Str name, bool is_array)
{
	const JfrType *type = record->type;

	if (type == NULL)
		return NULL;
	spend(chunk, type->fields.count);
	for (uint32 i = 0; i < type->fields.count; i++)
	{
		const JfrField *field = &type->fields.items[i];

		if (!str_equal(field->name, name))
			continue;
		skip_fields(chunk, type->fields.items, i, &record->in);
		if (field->is_array != is_array)
			span_fail(record->in, "field \"%s\" must%s be an array",
					  str_for_message(name), is_array ? "" : " not");
		return field;
	}
	return NULL;
}

static JfrValue
field_value(JfrChunk *chunk, const JfrField *field, Span in)
{
	return field->is_pooled ? read_constant(chunk, field->type, &in)
							: (JfrValue){field->type, in};
}

JfrValue
jfr_member(JfrChunk *chunk, JfrValue record, Str name)
{
	const JfrField *field = find_field(chunk, &record, name, false);

	return field ? field_value(chunk, field, record.in)
				 : (JfrValue){NULL, record.in};
}

JfrArray
jfr_array(JfrChunk *chunk, JfrValue record, Str name)
{
	const JfrField *field = find_field(chunk, &record, name, true);
	uint32 count = field ? jfr_read_count(&record.in) : 0;

	return (JfrArray){field, record.in, count};
}

bool
jfr_next_element(JfrChunk *chunk, JfrArray *array, JfrValue *element)
{
	if (array->left == 0)
		return false;
	array->left--;
	if (array->field->is_pooled)
	{
		spend(chunk, 1);
		*element = read_constant(chunk, array->field->type, &array->in);
	}
	else
	{
		*element = (JfrValue){array->field->type, array->in};
		jfr_skip(chunk, element->type, &array->in);
	}
	return true;
}

int64
jfr_integer(JfrValue value)
{
	if (value.type == NULL)
		return 0;
	if (value.type->kind == JFR_LONG)
		return (int64) jfr_read_varint(&value.in);
	if (value.type->kind != JFR_INT)
		span_fail(value.in, "expected an integer, not a value of type \"%s\"",
				  str_for_message(value.type->name));
	return (int32) jfr_read_varint(&value.in);
}

static void
append_utf16(StringInfo out, Span units)
{
	while (span_left(units) > 0)
	{
		uint32 code = (uint16) jfr_read_varint(&units);

		CHECK_FOR_INTERRUPTS();
		if (is_utf16_surrogate_first(code) && span_left(units) > 0)
		{
			Span rest = units;
			uint32 second = (uint16) jfr_read_varint(&rest);

			if (is_utf16_surrogate_second(second))
			{
				code = surrogate_pair_to_codepoint(code, second);
				units = rest;
			}
		}
		append_character(out, code);
	}
}

static void
append_characters(JfrChunk *chunk, int encoding, Span content)
{
	StringInfo out = &chunk->text;

	if (encoding == STRING_UTF8)
		chunk->tally->repaired_strings +=
			append_repaired_utf8(out, span_as_str(content));
	else if (encoding == STRING_UTF16)
		append_utf16(out, content);
	else
	{
		for (; content.at < content.end; content.at++)
		{
			CHECK_FOR_INTERRUPTS();
			append_character(out, *content.at);
		}
	}
}

Str
jfr_text(JfrChunk *chunk, JfrValue value)
{
	resetStringInfo(&chunk->text);
	for (int hops = 0; value.type != NULL; hops++)
	{
		const JfrType *type = value.type;
		Span content;
		int encoding;

		if (hops == MAX_NESTING)
			span_fail(value.in, "a constant of type \"%s\" refers to itself",
					  str_for_message(type->name));
		if (type->fields.count == 1 && !type->fields.items[0].is_array)
		{
			value = field_value(chunk, &type->fields.items[0], value.in);
			continue;
		}
		if (type->kind != JFR_STRING)
			span_fail(value.in, "expected text, not a value of type \"%s\"",
					  str_for_message(type->name));

		encoding = take_string(chunk, &value.in, &content);
		if (encoding != STRING_POOLED)
		{
			spend(chunk, span_left(content));
			append_characters(chunk, encoding, content);
			break;
		}
		value = read_constant(chunk, type, &content);
	}
	return str_of_buffer(&chunk->text);
}
