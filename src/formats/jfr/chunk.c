/*
 * jfr/chunk.c
 *		Opens a chunk of a JFR file: its header, metadata and constant pools.
 *
 * After the header come records, each with its size and the id of its type.
 * The header points at the metadata record, and at the last of a chain of
 * checkpoint records, which hold the pools.  Any other record is an event.
 */
#include "formats/jfr/chunk.h"

#include "base/decimal.h"

#define HEADER_BYTES 68
#define CHUNK_START STR("FLR\0\0\2") /* with the major version */
#define METADATA_ID 0
#define CHECKPOINT_ID 1

/* An element of the metadata's tree, whose children are being read. */
typedef struct Element
{
	uint32 children_left;
	uint32 type; /* the number of the type that it declares, or NOT_FOUND */
} Element;

/* Those of an element's attributes that say how values are written. */
typedef struct ElementAttributes
{
	Str name;
	Str id;
	Str class_id;
	Str dimension;
	bool is_pooled;
} ElementAttributes;

typedef VECTOR(Str) Strings;

static const struct
{
	const char *name;
	JfrKind kind;
} primitives[] = {
	{"java.lang.String", JFR_STRING},
	{"boolean", JFR_BYTE},
	{"byte", JFR_BYTE},
	{"char", JFR_INT},
	{"short", JFR_INT},
	{"int", JFR_INT},
	{"long", JFR_LONG},
	{"float", JFR_FLOAT},
	{"double", JFR_DOUBLE},
};

static JfrKind
kind_of(Str type_name)
{
	for (int i = 0; i < lengthof(primitives); i++)
	{
		if (str_equal(type_name, str_of(primitives[i].name)))
			return primitives[i].kind;
	}
	return JFR_RECORD;
}

static JfrType *
find_type(const JfrChunk *chunk, uint64 id)
{
	uint32 number = idmap_find(&chunk->type_numbers, id);

	return number == NOT_FOUND ? NULL : &chunk->types.items[number];
}

/* Moves past a record, and returns what follows its size and its type's id. */
static Span
take_record(Span *in, uint64 *type_id)
{
	Span after_size = *in;
	uint64 size = jfr_read_varint(&after_size);
	Span record;

	CHECK_FOR_INTERRUPTS();
	if (size <= after_size.at - in->at)
		span_fail(*in, "a record has the impossible size %d", (int) size);
	record = span_take(in, size, "a record");
	record.at = after_size.at;
	*type_id = jfr_read_varint(&record);
	return record;
}

/* The content of a metadata or checkpoint record, less its time. */
static Span
record_at(const JfrChunk *chunk, uint64 offset, uint64 id, Span pointer)
{
	const char *what = id == METADATA_ID ? "metadata" : "constant pool";
	Span in = chunk->whole;
	uint64 found_id;

	if (offset < HEADER_BYTES || offset >= span_left(in))
		span_fail(pointer, "the offset of the %s is outside the chunk", what);
	in.at += offset;
	in = take_record(&in, &found_id);
	if (found_id != id)
		span_fail(pointer, "the offset of the %s is another record's", what);
	jfr_read_varint(&in);
	jfr_read_varint(&in);
	return in;
}

static Strings
read_strings(JfrChunk *chunk, Span *in)
{
	static const JfrType string = {.kind = JFR_STRING};
	Strings strings = {0};
	uint32 count = jfr_read_count(in);

	check_limit(count, MAX_ITEMS, "number of strings");
	for (; count > 0; count--)
	{
		Str text = jfr_text(chunk, (JfrValue){&string, *in});

		VECTOR_PUSH(strings) = copy_str(text);
		jfr_skip(chunk, &string, in);
	}
	return strings;
}

static Str
read_string_index(const Strings *strings, Span *in)
{
	Span place = *in;
	uint64 index = jfr_read_varint(in);

	if (index >= strings->count)
		span_fail(place, "string %llu is not among the %u of the metadata",
				  (unsigned long long) index, strings->count);
	return strings->items[index];
}

static ElementAttributes
read_attributes(const Strings *strings, Span *in)
{
	ElementAttributes attributes = {0};

	for (uint32 left = jfr_read_count(in); left > 0; left--)
	{
		Str key = read_string_index(strings, in);
		Str value = read_string_index(strings, in);

		CHECK_FOR_INTERRUPTS();
		if (str_equal(key, STR("name")))
			attributes.name = value;
		else if (str_equal(key, STR("id")))
			attributes.id = value;
		else if (str_equal(key, STR("class")))
			attributes.class_id = value;
		else if (str_equal(key, STR("dimension")))
			attributes.dimension = value;
		else if (str_equal(key, STR("constantPool")))
			attributes.is_pooled = !str_equal(value, STR("false"));
	}
	return attributes;
}

static int64
parse_type_id(Str text, Span place)
{
	int64 id;

	if (text.len == 0 || text.len > sizeof("-9223372036854775807") ||
		!decimal_to_int64(text, 0, &id, NULL))
		span_fail(place, "\"%s\" is not a type's id", str_for_message(text));
	return id;
}

static uint32
declare_type(JfrChunk *chunk, const ElementAttributes *attributes, Span place)
{
	int64 id = parse_type_id(attributes->id, place);
	uint32 *number = idmap_slot(&chunk->type_numbers, id);

	if (*number != NOT_FOUND)
		span_fail(place, "type %lld is declared twice", (long long) id);
	*number = chunk->types.count;
	VECTOR_PUSH(chunk->types) =
		(JfrType){.name = attributes->name, .kind = kind_of(attributes->name)};
	return *number;
}

static void
declare_field(JfrType *type, const ElementAttributes *attributes, Span place)
{
	JfrField field = {
		.name = attributes->name,
		.type_id = parse_type_id(attributes->class_id, place),
		.is_pooled = attributes->is_pooled,
		.is_array = attributes->dimension.len > 0 &&
					!str_equal(attributes->dimension, STR("0")),
	};

	if (type->kind != JFR_RECORD)
		span_fail(place, "primitive type \"%s\" has a field",
				  str_for_message(type->name));
	VECTOR_PUSH(type->fields) = field;
}

/* Annotations and settings are elements too, but tell nothing that we use. */
static void
read_elements(JfrChunk *chunk, const Strings *strings, Span *in)
{
	VECTOR(Element) path = {0};

	VECTOR_PUSH(path) = (Element){1, NOT_FOUND};
	while (path.count > 0)
	{
		Element *parent = &VECTOR_LAST(path);
		Element element = {.type = NOT_FOUND};
		Span place = *in;
		ElementAttributes attributes;
		Str tag;

		CHECK_FOR_INTERRUPTS();
		if (parent->children_left == 0)
		{
			path.count--;
			continue;
		}
		parent->children_left--;
		tag = read_string_index(strings, in);
		attributes = read_attributes(strings, in);
		element.children_left = jfr_read_count(in);

		if (str_equal(tag, STR("class")))
			element.type = declare_type(chunk, &attributes, place);
		else if (str_equal(tag, STR("field")) && parent->type != NOT_FOUND)
			declare_field(&chunk->types.items[parent->type], &attributes,
						  place);
		VECTOR_PUSH(path) = element;
	}
}

static void
read_metadata(JfrChunk *chunk, Span in)
{
	Span place = in;
	Strings strings;

	jfr_read_varint(&in); /* its serial number */
	strings = read_strings(chunk, &in);
	read_elements(chunk, &strings, &in);

	for (uint32 t = 0; t < chunk->types.count; t++)
	{
		const JfrType *type = &chunk->types.items[t];

		for (uint32 f = 0; f < type->fields.count; f++)
		{
			JfrField *field = &type->fields.items[f];

			CHECK_FOR_INTERRUPTS();
			field->type = find_type(chunk, field->type_id);
			if (field->type == NULL)
				span_fail(place, "the type of field \"%s\" is not declared",
						  str_for_message(field->name));
		}
	}
}

/* Notes where each constant is.  As in the JDK, a key's earliest one wins. */
static void
read_pool(JfrChunk *chunk, Span *in)
{
	Span place = *in;
	uint64 id = jfr_read_varint(in);
	JfrType *type = find_type(chunk, id);

	if (type == NULL)
		span_fail(place, "a constant pool has the undeclared type %llu",
				  (unsigned long long) id);
	for (uint32 left = jfr_read_count(in); left > 0; left--)
	{
		uint64 key = jfr_read_varint(in);

		*idmap_slot(&type->constants, key) = span_offset(*in);
		jfr_skip(chunk, type, in);
	}
}

/* Each checkpoint has the distance to the one before it, or 0. */
static void
read_checkpoints(JfrChunk *chunk, uint64 offset, Span pointer)
{
	size_t unread = span_left(chunk->events);
	uint64 distance;

	do
	{
		Span in = record_at(chunk, offset, CHECKPOINT_ID, pointer);

		/*
		 * Distinct records cannot add up to more than the chunk, so this
		 * detects a cycle.
		 */
		if (span_left(in) > unread)
			span_fail(pointer, "the chain of constant pools refers to itself");
		unread -= span_left(in);

		pointer = in;
		distance = jfr_read_varint(&in);
		offset += distance;
		span_take(&in, 1, "a checkpoint"); /* why it was written */
		for (uint32 left = jfr_read_count(&in); left > 0; left--)
		{
			CHECK_FOR_INTERRUPTS();
			read_pool(chunk, &in);
		}
		if (span_left(in) > 0)
			span_fail(in, "the constant pools end before their record does");
	} while (distance != 0);
}

static uint64
read_big_endian(Span *header, int len)
{
	uint64 value = 0;

	while (len-- > 0)
		value = value << 8 | *header->at++;
	return value;
}

JfrChunk *
jfr_open_chunk(Span *in, JfrTally *tally)
{
	JfrChunk *chunk = palloc0(sizeof(JfrChunk));
	Span place = *in;
	Span header = *in;
	int major_version;
	int minor_version;
	uint64 size;
	uint64 pools;
	uint64 metadata;

	if (!str_starts_with(span_as_str(place), JFR_MAGIC))
		span_fail(place, "expected a chunk, which begins with \"FLR\"");
	header = span_take(&header, HEADER_BYTES, "a chunk's header");
	header.at += JFR_MAGIC.len;
	major_version = (int) read_big_endian(&header, 2);
	minor_version = (int) read_big_endian(&header, 2);
	size = read_big_endian(&header, 8);
	pools = read_big_endian(&header, 8);
	metadata = read_big_endian(&header, 8);
	chunk->start_nanos = (int64) read_big_endian(&header, 8);
	chunk->duration_nanos = (int64) read_big_endian(&header, 8);
	chunk->start_ticks = (int64) read_big_endian(&header, 8);
	chunk->ticks_per_second = (int64) read_big_endian(&header, 8);
	chunk->in_progress = read_big_endian(&header, 1) != 0;

	if (major_version != 2)
		span_fail(place, "version %d.%d is not supported, only version 2",
				  major_version, minor_version);
	if (pools == 0 || metadata == 0)
		span_fail(place, "the chunk is unfinished: stop or dump the "
						 "recording before reading it");
	if (chunk->ticks_per_second <= 0)
		span_fail(place, "the clock's frequency is not positive");

	chunk->events = chunk->whole = span_take(in, size, "a chunk");
	span_take(&chunk->events, HEADER_BYTES, "a chunk's header");
	chunk->tally = tally;
	initStringInfo(&chunk->text);
	read_metadata(chunk, record_at(chunk, metadata, METADATA_ID, place));
	read_checkpoints(chunk, pools, place);
	return chunk;
}

static bool
is_unfinished(Span in, bool after_in_progress)
{
	Str text = span_as_str(in);
	uint64 size;

	if (!str_starts_with(text, CHUNK_START))
		return after_in_progress || str_starts_with(CHUNK_START, text);
	if (text.len < HEADER_BYTES)
		return true;
	in.at += CHUNK_START.len + 2; /* the minor version */
	size = read_big_endian(&in, 8);

	/*
	 * The offsets of the pools and of the metadata are written last, so a zero
	 * means an unfinished chunk.
	 */
	for (int i = 0; i < 2; i++)
	{
		if (read_big_endian(&in, 8) == 0)
			return true;
	}
	return size > text.len;
}

bool
jfr_skip_unfinished(Span *in, bool after_in_progress)
{
	if (!is_unfinished(*in, after_in_progress))
		return false;
	do
	{
		CHECK_FOR_INTERRUPTS();
		in->at++;
	} while (in->at < in->end &&
			 !str_starts_with(span_as_str(*in), CHUNK_START));
	return true;
}

bool
jfr_declares_type(const JfrChunk *chunk, Str name)
{
	for (uint32 i = 0; i < chunk->types.count; i++)
	{
		if (str_equal(chunk->types.items[i].name, name))
			return true;
	}
	return false;
}

const JfrField *
jfr_scalar_field(const JfrType *type, Str name)
{
	for (uint32 i = 0; i < type->fields.count; i++)
	{
		const JfrField *field = &type->fields.items[i];

		if (str_equal(field->name, name))
			return field->is_array ? NULL : field;
	}
	return NULL;
}

bool
jfr_next_event(const JfrChunk *chunk, Span *events, JfrValue *event)
{
	while (span_left(*events) > 0)
	{
		uint64 id;

		event->in = take_record(events, &id);
		event->type = id > CHECKPOINT_ID ? find_type(chunk, id) : NULL;
		if (event->type != NULL)
			return true;
	}
	return false;
}
