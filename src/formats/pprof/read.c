/*
 * pprof/read.c
 *		Reads pprof's profile.proto.
 *
 * The fields come in any order, and Go writes the strings last.  So the file
 * is read in passes, each for the fields that refer only to what earlier
 * passes have read.  A pass steps over the others by their length.
 *
 * An address is kept only as the name of a frame that has no other.  Beside a
 * name it would split each line into a frame per instruction.
 */
#include "formats/notice.h"
#include "formats/pprof/labels.h"
#include "formats/reader.h"
#include "json/writer.h"
#include "model/timeline.h"

/* A run of location_frames, innermost first. */
typedef struct Location
{
	uint32 first;
	uint32 count;
} Location;

typedef struct PprofReader
{
	Profile *p;
	PprofStrings strings;
	PprofLabels labels;
	StringInfoData buffer;

	IdMap modules; /* by mapping id */
	IdMap function_numbers;
	VECTOR(Frame) functions;
	uint32 idless_functions; /* see function_of() */
	Span second_idless;
	JsonObject attributes;
	IdMap inlined_attributes; /* by those of the function */
	IdMap location_numbers;
	VECTOR(Location) locations;
	VECTOR(uint32) location_frames;

	VECTOR(Location) stack; /* of the sample being read */

	/* A small reference to a location can stand for many. */
	uint64 inlined_frames;

	JsonObject meta;
	JsonObject build_ids;
	StringInfoData comments;
	StringId default_metric;
	int64 start;
	int64 duration;

	int64 repaired_strings;
	int64 repeated_definitions;
} PprofReader;

typedef void (*FieldReader)(PprofReader *r, ProtobufField *field);

static void
define_id(IdMap *map, uint64 id, uint32 value, const char *what, Span place)
{
	uint32 *slot = idmap_slot(map, id);

	if (*slot != NOT_FOUND)
		span_fail(place, "%s %llu is defined twice", what,
				  (unsigned long long) id);
	*slot = value;
}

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
	Str name = id == NO_STRING ? SAMPLES : string_at(r->p, id);

	while (profile_find_metric(r->p, name) != NOT_FOUND)
		name = str_of(psprintf("%.*s_%u", (int) name.len, name.data,
							   r->p->metrics.count + 1));
	profile_metric(r->p, name,
				   string_at(r->p, pprof_string_field(&r->strings, &type,
													  VALUE_TYPE_UNIT)));
}

static void
read_mapping(PprofReader *r, ProtobufField *field)
{
	FlatMessage mapping = protobuf_flat_message(field, MAPPING_BUILD_ID);
	StringId file = pprof_name_field(&r->strings, &mapping, MAPPING_FILE);
	StringId build_id =
		pprof_string_field(&r->strings, &mapping, MAPPING_BUILD_ID);

	if (idmap_find(&r->modules, mapping.fields[ENTRY_ID]) == file)
		r->repeated_definitions++;
	else
		define_id(&r->modules, mapping.fields[ENTRY_ID], file, "mapping",
				  field->place);
	if (build_id != NO_STRING)
		json_object_add_string(&r->build_ids, pprof_for_json(&r->strings, file),
							   pprof_for_json(&r->strings, build_id));
}

/* Some producers write -1 for a line that they do not know. */
static int32
position_or_unknown(uint64 position)
{
	return position <= PG_INT32_MAX ? (int32) position : 0;
}

/* "go build -pgo" finds a call by its distance from this line. */
static StringId
start_line_as_attributes(PprofReader *r, const FlatMessage *function)
{
	int32 line = position_or_unknown(function->fields[FUNCTION_START_LINE]);

	if (line > 0)
		json_object_add_integer(&r->attributes, START_LINE_ATTRIBUTE, line);
	return profile_object(r->p, &r->attributes);
}

static void
read_function(PprofReader *r, ProtobufField *field)
{
	FlatMessage function = protobuf_flat_message(field, FUNCTION_START_LINE);
	uint64 id = function.fields[ENTRY_ID];
	uint32 known = idmap_find(&r->function_numbers, id);
	Frame frame = {
		.name = pprof_name_field(&r->strings, &function, FUNCTION_NAME),
		.file = pprof_name_field(&r->strings, &function, FUNCTION_FILE),
		.attributes = start_line_as_attributes(r, &function),
	};

	if (frame.name == NO_STRING)
		frame.name =
			pprof_name_field(&r->strings, &function, FUNCTION_SYSTEM_NAME);
	check_limit(r->functions.count + 1, MAX_ITEMS, "number of functions");
	if (id == 0 && ++r->idless_functions == 2)
		r->second_idless = field->place;
	if (known == NOT_FOUND || (id != 0 && memcmp(&r->functions.items[known],
												 &frame, sizeof(Frame)) != 0))
		define_id(&r->function_numbers, id, r->functions.count, "function",
				  field->place);
	else if (id != 0)
		r->repeated_definitions++;
	VECTOR_PUSH(r->functions) = frame;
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

/*
 * Old versions of Pyroscope's .NET agent leave out every function's id, and
 * write one function for each location, in the same order.
 */
static uint32
function_of(const PprofReader *r, uint64 id)
{
	if (id != 0 || r->idless_functions < 2)
		return idmap_find(&r->function_numbers, id);
	return r->locations.count < r->functions.count ? r->locations.count
												   : NOT_FOUND;
}

static void
check_idless_functions(const PprofReader *r)
{
	uint32 count = r->idless_functions;

	if (count > 1 &&
		(count != r->functions.count || count != r->locations.count ||
		 count != r->location_frames.count))
		span_fail(r->second_idless,
				  "%u functions have no id, and cannot be matched with the %u "
				  "locations",
				  count, r->locations.count);
}

static Frame
read_line(const PprofReader *r, const ProtobufField *field)
{
	FlatMessage line = protobuf_flat_message(field, LINE_COLUMN);
	uint64 id = line.fields[LINE_FUNCTION];
	uint32 function = function_of(r, id);
	Frame frame = {0};

	/* The id 0 is reserved to mean none, but .NET gives it to a function. */
	if (function != NOT_FOUND)
		frame = r->functions.items[function];
	else if (id != 0)
		span_fail(field->place, "function %llu is not defined",
				  (unsigned long long) id);
	frame.line = position_or_unknown(line.fields[LINE_NUMBER]);
	frame.column = position_or_unknown(line.fields[LINE_COLUMN]);
	return frame;
}

static void
add_location_frame(PprofReader *r, const FlatMessage *location, Frame frame)
{
	uint32 module = idmap_find(&r->modules, location->fields[LOCATION_MAPPING]);

	/* Go's pprof too takes a mapping that is not defined for none. */
	frame.module = module == NOT_FOUND ? NO_STRING : module;
	if (frame.name == NO_STRING)
	{
		char address[sizeof("0x") + 16];

		snprintf(address, sizeof(address), "0x%llx",
				 (unsigned long long) location->fields[LOCATION_ADDRESS]);
		frame.name = profile_name(r->p, str_of(address));
		frame.stand_ins = NAME_IS_ADDRESS;
	}
	check_limit(r->location_frames.count + 1, MAX_ITEMS, "number of frames");
	VECTOR_PUSH(r->location_frames) = profile_frame(r->p, frame);
}

static Frame
as_inlined(PprofReader *r, Frame frame)
{
	StringId *attributes = idmap_slot(&r->inlined_attributes, frame.attributes);

	if (*attributes == NOT_FOUND)
	{
		json_object_add_others(&r->attributes,
							   string_at(r->p, frame.attributes), NO_STR);
		json_object_add(&r->attributes, INLINED_ATTRIBUTE, STR("true"));
		*attributes = profile_object(r->p, &r->attributes);
	}
	frame.attributes = *attributes;
	return frame;
}

/* Each line but the last was inlined into the next. */
static void
read_location(PprofReader *r, ProtobufField *outer)
{
	FlatMessage location = protobuf_flat_message(outer, LOCATION_ADDRESS);
	Span message = protobuf_bytes(outer);
	uint32 first = r->location_frames.count;
	Frame last = {0};
	bool has_line = false;
	ProtobufField field;

	while (protobuf_next(&message, &field))
	{
		if (field.number != LOCATION_LINE)
			continue;
		if (has_line)
			add_location_frame(r, &location, as_inlined(r, last));
		last = read_line(r, &field);
		has_line = true;
	}
	add_location_frame(r, &location, last);
	define_id(&r->location_numbers, location.fields[ENTRY_ID],
			  r->locations.count, "location", outer->place);
	VECTOR_PUSH(r->locations) =
		(Location){first, r->location_frames.count - first};
}

static void
read_stack_locations(PprofReader *r, ProtobufField *field)
{
	uint64 id;

	while (protobuf_next_integer(field, &id))
	{
		uint32 number = idmap_find(&r->location_numbers, id);

		if (number == NOT_FOUND)
			span_fail(field->place, "location %llu is not defined",
					  (unsigned long long) id);
		check_limit(r->stack.count + 1, MAX_STACK_DEPTH, "stack depth");
		VECTOR_PUSH(r->stack) = r->locations.items[number];
	}
}

static uint32
finish_stack(PprofReader *r)
{
	uint32 stack = ROOT;

	while (r->stack.count > 0)
	{
		Location location = r->stack.items[--r->stack.count];
		const uint32 *frames = r->location_frames.items + location.first;

		r->inlined_frames += location.count - 1;
		while (location.count > 0)
			stack = profile_call(r->p, stack, frames[--location.count]);
	}
	check_limit(r->inlined_frames, MAX_ITEMS,
				"number of inlined frames in the samples");
	return stack;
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
			read_stack_locations(r, &field);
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

	sample.stack = finish_stack(r);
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

static void
finish_profile(PprofReader *r)
{
	Profile *p = r->p;

	if (p->metrics.count == 0)
		profile_metric(p, SAMPLES, COUNT);
	p->default_metric = profile_find_metric(p, string_at(p, r->default_metric));
	if (p->default_metric == NOT_FOUND)
		p->default_metric = p->metrics.count - 1;
	profile_set_extent(p, r->start == 0 ? NO_TIME : r->start, r->duration);

	if (r->comments.len > 0)
	{
		json_end_array(&r->comments);
		json_object_add(&r->meta, STR("comments"), str_of_buffer(&r->comments));
	}
	add_meta_object(r, STR("build_ids"), &r->build_ids);
	add_meta_object(r, STR("label_units"), &r->labels.units);
	p->meta = profile_object(p, &r->meta);
}

static void
send_notice(const PprofReader *r)
{
	Notice notice = {0};

	if (r->idless_functions > 1)
		notice_add(&notice, r->idless_functions, "matched", "function",
				   "without an id with the locations, by their order");
	notice_add(&notice, r->repeated_definitions, "passed over",
			   "repeated definition", "");
	notice_add_repaired_strings(&notice, r->repaired_strings);
	notice_send(&notice, FORMAT_PPROF);
}

Profile *
read_pprof(Str data)
{
	BinaryFile file = {format_name(FORMAT_PPROF), data};
	PprofReader r = {.p = profile_create(FORMAT_PPROF, DETAIL_SAMPLES)};

	r.strings.p = r.p;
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
	check_idless_functions(&r);
	finish_profile(&r);
	send_notice(&r);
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
