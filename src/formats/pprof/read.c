/*
 * pprof/read.c
 *		Reads pprof's profile.proto.
 *
 * The fields come in any order, and Go writes the strings last.  So the file
 * is read in passes, each for the fields that refer only to what earlier
 * passes have read.  A pass steps over the others by their length.
 */
#include "base/utf8.h"
#include "formats/fields.h"
#include "formats/pprof/labels.h"
#include "formats/pprof/symbols.h"
#include "formats/reader.h"
#include "json/writer.h"
#include "model/timeline.h"

typedef struct PprofReader
{
	Profile *p;
	PprofStrings strings;
	PprofSymbols symbols;
	PprofLabels labels;
	StringInfoData buffer;

	JsonObject meta;
	StringInfoData comments;
	StringId default_metric;
	int64 start;
	int64 duration;

	int64 repaired_strings;
} PprofReader;

typedef void (*FieldReader)(PprofReader *r, ProtobufField *field);

static void
read_string(PprofReader *r, ProtobufField *field)
{
	Str text = span_as_str(protobuf_bytes(field));

	if (r->strings.ids.count == 0 && text.len > 0)
		span_fail(field->place, "the first string is not empty");
	check_limit(r->strings.ids.count + 1, MAX_ITEMS, "number of strings");
	resetStringInfo(&r->buffer);
	r->repaired_strings += append_repaired_utf8(&r->buffer, text);
	VECTOR_PUSH(r->strings.ids) =
		profile_string(r->p, str_of_buffer(&r->buffer));
}

/* A sample's values go by position, so each type needs a name of its own. */
static void
read_sample_type(PprofReader *r, ProtobufField *field)
{
	FlatMessage type = protobuf_flat_message(field, VALUE_TYPE_UNIT);
	StringId id = pprof_name_field(&r->strings, &type, VALUE_TYPE_NAME);
	Str name = unused_metric_name(r->p, id == NO_STRING ? SAMPLES
														: string_at(r->p, id));

	profile_metric(r->p, name,
				   string_at(r->p, pprof_string_field(&r->strings, &type,
													  VALUE_TYPE_UNIT)));
}

static void
add_meta_string(PprofReader *r, Str key, const ProtobufField *field)
{
	StringId id =
		pprof_string(&r->strings, protobuf_integer(field), field->place);

	if (id != NO_STRING)
		json_object_add_string(&r->meta, key, pprof_for_json(&r->strings, id));
}

static void
read_period_type(PprofReader *r, ProtobufField *field)
{
	FlatMessage type = protobuf_flat_message(field, VALUE_TYPE_UNIT);
	StringId name = pprof_string_field(&r->strings, &type, VALUE_TYPE_NAME);
	StringId unit = pprof_string_field(&r->strings, &type, VALUE_TYPE_UNIT);

	if (name != NO_STRING)
		json_object_add_string(&r->meta, STR("period_type"),
							   pprof_for_json(&r->strings, name));
	if (unit != NO_STRING)
		json_object_add_string(&r->meta, STR("period_unit"),
							   pprof_for_json(&r->strings, unit));
}

static void
read_comments(PprofReader *r, ProtobufField *field)
{
	uint64 index;

	while (protobuf_next_integer(field, &index))
	{
		StringId comment = pprof_string(&r->strings, index, field->place);

		if (r->comments.len == 0)
			json_begin_array(&r->comments);
		json_write_string(&r->comments, pprof_for_json(&r->strings, comment));
	}
}

static void
read_setting(PprofReader *r, ProtobufField *field)
{
	int64 value = (int64) protobuf_integer(field);

	switch (field->number)
	{
		case PPROF_DROP_FRAMES:
			add_meta_string(r, STR("drop_frames"), field);
			break;
		case PPROF_KEEP_FRAMES:
			add_meta_string(r, STR("keep_frames"), field);
			break;
		case PPROF_DOC_URL:
			add_meta_string(r, STR("doc_url"), field);
			break;
		case PPROF_TIME_NANOS:
			r->start = value;
			break;
		case PPROF_DURATION_NANOS:
			r->duration = value;
			break;
		case PPROF_PERIOD:
			if (value != 0)
				json_object_add_integer(&r->meta, STR("period"), value);
			break;
		default:
			r->default_metric = pprof_string(&r->strings, value, field->place);
	}
}

static void
read_mapping(PprofReader *r, ProtobufField *field)
{
	pprof_read_mapping(&r->symbols, field);
}

static void
read_function(PprofReader *r, ProtobufField *field)
{
	pprof_read_function(&r->symbols, field);
}

static void
read_location(PprofReader *r, ProtobufField *field)
{
	pprof_read_location(&r->symbols, field);
}

static void
read_sample(PprofReader *r, ProtobufField *outer)
{
	Span message = protobuf_bytes(outer);
	uint32 types = r->p->metrics.count;
	Sample sample = {.offset = NO_TIME};
	uint64 values[MAX_METRICS + 1];
	uint32 count = 0;
	ProtobufField field;
	uint32 number;

	while (protobuf_next(&message, &field))
	{
		if (field.number == SAMPLE_LOCATION)
			pprof_read_stack_locations(&r->symbols, &field);
		else if (field.number == SAMPLE_LABEL)
			pprof_read_label(&r->labels, &field, &sample);
		else if (field.number == SAMPLE_VALUE)
		{
			while (count <= types &&
				   protobuf_next_integer(&field, &values[count]))
				count++;
		}
	}
	if (count != types || types == 0)
		span_fail(outer->place,
				  "a sample needs one value for each of the %u sample types",
				  types);

	sample.stack = pprof_finish_stack(&r->symbols);
	sample.labels = pprof_finish_labels(&r->labels);
	number = profile_add_sample(r->p, sample);
	for (uint32 i = 0; i < count; i++)
		profile_weigh_sample(r->p, number, i, (int64) values[i]);
}

#define PASSES 4

/* By number, the fields of a profile: which pass reads each, and how. */
static const struct
{
	int pass;
	FieldReader read;
} profile_fields[] = {
	[PPROF_STRING] = {1, read_string},
	[PPROF_SAMPLE_TYPE] = {2, read_sample_type},
	[PPROF_MAPPING] = {2, read_mapping},
	[PPROF_FUNCTION] = {2, read_function},
	[PPROF_PERIOD_TYPE] = {2, read_period_type},
	[PPROF_COMMENT] = {2, read_comments},
	[PPROF_DROP_FRAMES] = {2, read_setting},
	[PPROF_KEEP_FRAMES] = {2, read_setting},
	[PPROF_TIME_NANOS] = {2, read_setting},
	[PPROF_DURATION_NANOS] = {2, read_setting},
	[PPROF_PERIOD] = {2, read_setting},
	[PPROF_DEFAULT_SAMPLE_TYPE] = {2, read_setting},
	[PPROF_DOC_URL] = {2, read_setting},
	[PPROF_LOCATION] = {3, read_location},
	[PPROF_SAMPLE] = {4, read_sample},
};

static void
add_meta_object(PprofReader *r, Str key, JsonObject *object)
{
	StringId id = profile_object(r->p, object);

	if (id != NO_STRING)
		json_object_add(&r->meta, key, string_at(r->p, id));
}

/*
 * Old versions of Pyroscope's agent for Python write microseconds.  They are
 * known by a period in milliseconds, and a start that would otherwise be in the
 * first months of 1970.
 */
static void
correct_microseconds(PprofReader *r)
{
	const int64 year_2001 = INT64CONST(1000000000000000); /* microseconds */
	Str unit =
		json_member_text(string_at(r->p, r->p->meta), STR("period_unit"));

	if (str_equal(unit, STR("milliseconds")) && r->start >= year_2001 &&
		r->start < 4 * year_2001 && r->duration >= 0 && r->duration < year_2001)
	{
		r->start *= 1000;
		r->duration *= 1000;
	}
}

static void
finish_profile(PprofReader *r)
{
	Profile *p = r->p;

	if (p->metrics.count == 0)
		profile_metric(p, SAMPLES, COUNT);
	p->default_metric = profile_find_metric(p, string_at(p, r->default_metric));
	if (p->default_metric == NOT_FOUND)
		p->default_metric = p->metrics.count - 1;

	if (r->comments.len > 0)
	{
		json_end_array(&r->comments);
		json_object_add(&r->meta, STR("comments"), str_of_buffer(&r->comments));
	}
	add_meta_object(r, STR("build_ids"), &r->symbols.build_ids);
	add_meta_object(r, STR("label_units"), &r->labels.units);
	p->meta = profile_object(p, &r->meta);
	correct_microseconds(r);
	profile_set_extent(p, r->start == 0 ? NO_TIME : r->start, r->duration);
}

Profile *
read_pprof(Str data, Notice *notice)
{
	BinaryFile file = {format_name(FORMAT_PPROF), data};
	PprofReader r = {.p = profile_create(FORMAT_PPROF, DETAIL_SAMPLES)};

	r.strings.p = r.p;
	r.symbols = (PprofSymbols){r.p, &r.strings};
	pprof_begin_labels(&r.labels, &r.strings);
	initStringInfo(&r.buffer);
	initStringInfo(&r.comments);
	for (int pass = 1; pass <= PASSES; pass++)
	{
		Span message = span_of(&file);
		ProtobufField field;

		while (protobuf_next(&message, &field))
		{
			if (field.number < lengthof(profile_fields) &&
				profile_fields[field.number].pass == pass)
				profile_fields[field.number].read(&r, &field);
		}
		if (r.strings.ids.count == 0)
			span_fail(message, "the file ends without a string table");
	}
	pprof_finish_symbols(&r.symbols, notice);
	finish_profile(&r);
	notice_add_repaired_strings(notice, r.repaired_strings);
	return r.p;
}

#define FIELDS_TO_DETECT 3
#define BYTES_TO_DETECT 256

static bool
has_right_wire_type(const ProtobufField *field)
{
	bool is_setting = profile_fields[field->number].read == read_setting;

	if (field->wire_type == WIRE_VARINT)
		return is_setting || field->number == PPROF_COMMENT;
	return field->wire_type == WIRE_BYTES && !is_setting;
}

/* Only the first must be whole and known: the file may be cut, or newer. */
static bool
begins_with_profile_fields(Span in)
{
	bool has_string = false;
	ProtobufField field;

	for (int i = 0; i < FIELDS_TO_DETECT; i++)
	{
		bool is_whole = protobuf_try_field(&in, &field) == NULL;
		bool is_known =
			field.number > 0 && field.number < lengthof(profile_fields);

		if (is_known && !has_right_wire_type(&field))
			return false;
		if (!is_known || !is_whole)
			return i > 0;
		if (field.number == PPROF_STRING && !has_string &&
			span_left(field.content) > 0)
			return false;
		has_string |= field.number == PPROF_STRING;
	}
	return true;
}

/*
 * Protobuf has no signature, and text can pass for it by chance.  So there must
 * also be a byte that text does not have, as the tag of a message's first field
 * and the length of the first string are.
 */
bool
looks_like_pprof(Str data)
{
	BinaryFile file = {format_name(FORMAT_PPROF), data};

	for (size_t i = 0; i < Min(data.len, BYTES_TO_DETECT); i++)
	{
		if ((uint8) data.data[i] <= '\b')
			return begins_with_profile_fields(span_of(&file));
	}
	return false;
}
