/*
 * otlp/read.c
 *		Reads OpenTelemetry's profiles, in protobuf.
 *
 * A file has resources, a resource has scopes, and a scope has Profile messages
 * of one sample type each.  Each of those is a profile, unless its scope says
 * that they are the sample types of one pprof profile.
 */
#include "formats/fields.h"
#include "formats/otlp/samples.h"
#include "formats/otlp/services.h"
#include "formats/reader.h"
#include "model/timeline.h"

/* Attributes of a scope that was converted from pprof. */
#define PPROF_TYPE_ORDER STR("pprof.scope.sample_type_order")
#define PPROF_DEFAULT_TYPE STR("pprof.scope.default_sample_type")

typedef struct OtlpReader
{
	OtlpDictionary dictionary;
	OtlpLayoutEvidence evidence;
	Sink *sink;

	/* Those of the profile being read; JSON objects, or NO_STR. */
	Str resource;
	Str scope;
	uint32 resource_number;
	uint32 scopes; /* of all resources so far */
} OtlpReader;

/* A profile being read. */
typedef struct OtlpProfile
{
	OtlpSamples samples;
	JsonObject meta;
	JsonObject attributes;
	int64 start; /* or 0 */
	int64 duration;
} OtlpProfile;

static OtlpProfile *
begin_profile(OtlpReader *r)
{
	OtlpProfile *reading;

	sink_begin_profile(r->sink);
	reading = palloc0(sizeof(OtlpProfile));
	reading->samples.evidence = &r->evidence;
	reading->samples.stacks.d = &r->dictionary;
	reading->samples.stacks.p = profile_create(FORMAT_OTLP, DETAIL_SAMPLES);
	return reading;
}

/* Where profilers abbreviate a unit, its name in the other formats. */
static Str
unit_in_full(Str unit)
{
	if (str_equal(unit, STR("ns")))
		return NANOSECONDS;
	return str_equal(unit, STR("By")) ? STR("bytes") : unit;
}

static void
read_value_type(OtlpStacks *stacks, const ProtobufField *field, Str *name,
				Str *unit)
{
	FlatMessage type = protobuf_flat_message(field, OTLP_TYPE_UNIT);

	*name = string_at(stacks->p, otlp_name(stacks, type.fields[OTLP_TYPE_NAME],
										   field->place));
	*unit = unit_in_full(
		string_at(stacks->p, otlp_name(stacks, type.fields[OTLP_TYPE_UNIT],
									   field->place)));
}

static void
read_period_type(OtlpProfile *reading, const ProtobufField *field)
{
	Str name;
	Str unit;

	read_value_type(&reading->samples.stacks, field, &name, &unit);
	otlp_count_use(reading->samples.stacks.d, name.len + unit.len);
	if (name.data)
		json_object_add_string(&reading->meta, STR("period_type"), name);
	if (unit.data)
		json_object_add_string(&reading->meta, STR("period_unit"), unit);
}

static int64
checked_time(uint64 time, Span place)
{
	if (time > MAX_TIME)
		span_fail(place, "the profile ends after the year 2116");
	return (int64) time;
}

/* These fields had other types until 1.7, or until 1.8. */
static bool
has_older_type(const ProtobufField *field)
{
	switch (field->number)
	{
		case OTLP_PROFILE_TIME:
			return field->wire_type != WIRE_FIXED64;
		case OTLP_PROFILE_PERIOD_TYPE:
			return field->wire_type != WIRE_BYTES;
		case OTLP_PROFILE_PERIOD:
		case OTLP_PROFILE_DROPPED_ATTRIBUTES:
			return field->wire_type != WIRE_VARINT;
		default:
			return false;
	}
}

static void
read_header_field(OtlpProfile *reading, ProtobufField *field)
{
	OtlpStacks *stacks = &reading->samples.stacks;

	if (has_older_type(field))
		otlp_older_layout(field->place,
						  "a field of a profile has another type");
	switch (field->number)
	{
		case OTLP_PROFILE_TIME:
			reading->start =
				checked_time(protobuf_fixed64(field), field->place);
			break;
		case OTLP_PROFILE_DURATION:
			reading->duration =
				checked_time(protobuf_integer(field), field->place);
			break;
		case OTLP_PROFILE_PERIOD_TYPE:
			read_period_type(reading, field);
			break;
		case OTLP_PROFILE_PERIOD:
			if (field->integer != 0)
				json_object_add_integer(&reading->meta, STR("period"),
										(int64) field->integer);
			break;
		case OTLP_PROFILE_ID:
			if (otlp_is_id(protobuf_bytes(field)))
				json_object_add_string(&reading->meta, STR("profile_id"),
									   otlp_hex(stacks->d, field->content));
			break;
		case OTLP_PROFILE_ATTRIBUTES:
			otlp_add_listed(stacks->d, field, &stacks->attribute,
							&reading->attributes);
			break;
		default:
			break;
	}
	check_metadata_bytes(reading->meta.text.len);
}

/* Adds a Profile message to the profile being read, as one more metric. */
static void
read_profile_message(OtlpProfile *reading, const ProtobufField *outer)
{
	OtlpStacks *stacks = &reading->samples.stacks;
	Span message = protobuf_bytes(outer);
	Str name = NO_STR;
	Str unit = COUNT;
	ProtobufField field;

	if (stacks->d->tables[OTLP_STRINGS].count == 0)
		otlp_older_layout(outer->place, "there is no dictionary of profiles' "
										"strings, as when the file has traces, "
										"metrics or logs");
	while (protobuf_next(&message, &field))
	{
		if (field.number == OTLP_PROFILE_SAMPLE_TYPE)
			read_value_type(stacks, &field, &name, &unit);
		else
			read_header_field(reading, &field);
	}
	name = unused_metric_name(stacks->p, name.data ? name : SAMPLES);
	otlp_begin_samples(&reading->samples,
					   profile_metric(stacks->p, name, unit));

	message = protobuf_bytes(outer);
	while (protobuf_next(&message, &field))
	{
		if (field.number == OTLP_PROFILE_SAMPLE)
			otlp_read_sample(&reading->samples, &field);
	}
}

/* Where a profile states no start or duration, its timestamps give them. */
static void
set_times(Profile *p, int64 start, int64 duration)
{
	int64 first = timeline_first_offset(p);

	if (start == 0)
		start = first;
	if (first != NO_TIME)
	{
		p->detail = DETAIL_TIMELINE;
		timeline_shift(p, start);
	}
	profile_set_extent(p, start,
					   duration > 0 ? duration : timeline_last_offset(p));
}

static void
add_object(JsonObject *to, Str key, Str object)
{
	if (object.data)
		json_object_add(to, key, object);
}

static void
end_profile(OtlpReader *r, OtlpProfile *reading)
{
	const char *format = format_name(FORMAT_OTLP);
	Profile *p = reading->samples.stacks.p;
	JsonObject *meta = &reading->meta;

	set_times(p, reading->start, reading->duration);
	otlp_count_use(&r->dictionary, r->resource.len + r->scope.len);
	add_object(meta, STR("resource"), r->resource);
	add_object(meta, STR("scope"), r->scope);
	add_object(meta, STR("attributes"),
			   json_object_finish(&reading->attributes, format));
	add_object(meta, STR("mappings"),
			   json_object_finish(&reading->samples.stacks.mappings, format));
	add_object(meta, STR("label_units"),
			   json_object_finish(&reading->samples.label_units, format));
	p->meta = profile_object(p, meta);
	otlp_end_by_service(r->sink, p, r->resource, r->resource_number);
}

/* The resource or the scope that a group begins with.  It may be left out. */
static Span
header_of(Span group)
{
	Span header = {group.at, group.at, group.file};
	ProtobufField field;

	while (protobuf_next(&group, &field))
	{
		if (field.number == OTLP_GROUP_HEADER)
			header = protobuf_bytes(&field);
	}
	return header;
}

static Str
scope_as_json(OtlpDictionary *d, Span scope, Str attributes)
{
	JsonObject object = {0};
	ProtobufField field;

	while (protobuf_next(&scope, &field))
	{
		if (field.number <= OTLP_SCOPE_VERSION && span_left(field.content) > 0)
			json_object_add_string(
				&object,
				field.number == OTLP_SCOPE_NAME ? STR("name") : STR("version"),
				otlp_text(d, protobuf_bytes(&field)));
	}
	add_object(&object, STR("attributes"), attributes);
	return json_object_finish(&object, format_name(FORMAT_OTLP));
}

/* Moves to a group's next member, or returns false if there is none. */
static bool
next_member(Span *group, ProtobufField *member)
{
	while (protobuf_next(group, member))
	{
		if (member->number == OTLP_GROUP_MEMBER)
			return true;
	}
	return false;
}

static void
read_scope(OtlpReader *r, Span group)
{
	Span scope = header_of(group);
	Str attributes =
		otlp_inline_attributes(&r->dictionary, scope, OTLP_SCOPE_ATTRIBUTE);
	bool was_pprof = json_member(attributes, PPROF_TYPE_ORDER).data != NULL;
	Str default_type = json_member_text(attributes, PPROF_DEFAULT_TYPE);
	ProtobufField member;

	r->scope = scope_as_json(&r->dictionary, scope, attributes);
	while (next_member(&group, &member))
	{
		OtlpProfile *reading = begin_profile(r);
		Profile *p = reading->samples.stacks.p;
		uint32 metric;

		read_profile_message(reading, &member);
		while (was_pprof && next_member(&group, &member))
			read_profile_message(reading, &member);
		metric = profile_find_metric(p, default_type);
		p->default_metric = metric == NOT_FOUND ? 0 : metric;
		end_profile(r, reading);
	}
}

static void
read_resource(OtlpReader *r, Span group)
{
	ProtobufField member;

	check_limit(++r->resource_number, MAX_PROFILES, "number of resources");
	r->resource = otlp_inline_attributes(&r->dictionary, header_of(group),
										 OTLP_RESOURCE_ATTRIBUTE);
	while (next_member(&group, &member))
	{
		check_limit(++r->scopes, MAX_PROFILES, "number of scopes");
		read_scope(r, protobuf_bytes(&member));
	}
}

void
read_otlp(Str data, Sink *sink, Notice *notice)
{
	BinaryFile file = {format_name(FORMAT_OTLP), data};
	Span message = span_of(&file);
	OtlpReader r = {.sink = sink};
	ProtobufField field;

	otlp_open_dictionary(&r.dictionary, &file);
	while (protobuf_next(&message, &field))
	{
		if (field.number == OTLP_RESOURCE_PROFILES)
			read_resource(&r, protobuf_bytes(&field));
	}
	if (r.evidence.has_value_like_link && !r.evidence.is_current)
		otlp_older_layout(span_of(&file),
						  "each sample's value is the index of a link");
	notice_add_repaired_strings(notice, r.dictionary.repaired_strings);
}

/* Whether a message has only messages up to the last number, and this one. */
static bool
has_messages(Span message, uint64 last, uint64 wanted)
{
	bool found = false;
	ProtobufField field;

	while (span_left(message) > 0)
	{
		CHECK_FOR_INTERRUPTS();
		if (protobuf_try_field(&message, &field) != NULL ||
			field.wire_type != WIRE_BYTES || field.number > last)
			return false;
		found |= field.number == wanted;
	}
	return found;
}

/*
 * pprof's fields 1 and 2 are messages too.  But its first has integers in it,
 * and its second no field above 3.
 */
bool
looks_like_otlp(Str data)
{
	BinaryFile file = {format_name(FORMAT_OTLP), data};
	Span message = span_of(&file);
	ProtobufField field;

	while (span_left(message) > 0 &&
		   protobuf_try_field(&message, &field) == NULL &&
		   field.wire_type == WIRE_BYTES)
	{
		CHECK_FOR_INTERRUPTS();
		if (field.number != OTLP_RESOURCE_PROFILES)
			return field.number == OTLP_DICTIONARY &&
				   has_messages(field.content, OTLP_STACKS, OTLP_STRINGS);
		if (has_messages(field.content, OTLP_GROUP_SCHEMA_URL,
						 OTLP_GROUP_MEMBER))
			return true;
	}
	return false;
}
