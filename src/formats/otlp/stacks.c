/*
 * otlp/stacks.c
 *		Mappings, functions, locations and stacks.
 *
 * As for pprof, an address is kept only as the name of a frame that has no
 * other, and an inlined call is a frame like any other.
 */
#include "formats/otlp/stacks.h"

#include "formats/fields.h"
#include "formats/sentry/frame.h"

/* Converts an entry of the dictionary with make(), and caches the result. */
static uint32
look_up(OtlpStacks *s, IdMap *known, OtlpTable table, uint64 index, Span place,
		uint32 (*make)(OtlpStacks *s, Span entry))
{
	uint32 result = idmap_find(known, index);

	if (result == NOT_FOUND)
	{
		result = make(s, otlp_entry(s->d, table, index, place));
		*idmap_slot(known, index) = result;
	}
	return result;
}

static StringId
read_name(OtlpStacks *s, Span entry)
{
	return profile_name(s->p, otlp_text(s->d, entry));
}

StringId
otlp_name(OtlpStacks *s, uint64 index, Span place)
{
	return look_up(s, &s->names, OTLP_STRINGS, index, place, read_name);
}

/* The best of the ids among a mapping's attributes. */
static StringId
read_build(OtlpStacks *s, Str attributes)
{
	/* "profiling" is the former name of "htlhash". */
	static const char *const keys[] = {
		"process.executable.build_id.gnu",
		"process.executable.build_id.go",
		"process.executable.build_id.htlhash",
		"process.executable.build_id.profiling",
	};

	for (size_t i = 0; i < lengthof(keys); i++)
	{
		Str id = json_member_text(attributes, str_of(keys[i]));

		if (is_build_id(id))
			return profile_name(s->p, id);
	}
	return NO_STRING;
}

static uint32
read_mapping(OtlpStacks *s, Span message)
{
	FlatMessage flat = protobuf_flat_span(message, OTLP_MAPPING_OFFSET);
	MemoryMapping mapping = {.start = flat.fields[OTLP_MAPPING_START],
							 .limit = flat.fields[OTLP_MAPPING_LIMIT],
							 .offset = flat.fields[OTLP_MAPPING_OFFSET]};
	ProtobufField field;
	Str attributes;

	while (protobuf_next(&message, &field))
	{
		if (field.number == OTLP_MAPPING_FILE)
			mapping.module =
				otlp_name(s, protobuf_integer(&field), field.place);
		else if (field.number == OTLP_MAPPING_ATTRIBUTES)
			otlp_add_listed(s->d, &field, &s->attribute, &s->attributes);
	}
	attributes = json_object_finish(&s->attributes, format_name(FORMAT_OTLP));
	if (attributes.data)
	{
		Str file = string_at(s->p, mapping.module);

		otlp_count_use(s->d, file.len);
		json_object_add(&s->mappings, file, attributes);
		check_metadata_bytes(s->mappings.text.len);
		mapping.build = read_build(s, attributes);
		str_free(attributes);
	}
	VECTOR_PUSH(s->mapping_list) = mapping;
	return s->mapping_list.count - 1;
}

static void
read_line(OtlpStacks *s, const ProtobufField *field, Frame *frame)
{
	FlatMessage line = protobuf_flat_message(field, OTLP_LINE_COLUMN);
	Span entry = otlp_entry(s->d, OTLP_FUNCTIONS,
							line.fields[OTLP_LINE_FUNCTION], field->place);
	FlatMessage function = protobuf_flat_span(entry, OTLP_FUNCTION_FILE);
	uint64 name = function.fields[OTLP_FUNCTION_NAME];

	if (name == 0)
		name = function.fields[OTLP_FUNCTION_SYSTEM_NAME];
	frame->name = otlp_name(s, name, entry);
	frame->file = otlp_name(s, function.fields[OTLP_FUNCTION_FILE], entry);
	frame->line = position_or_unknown(line.fields[OTLP_LINE_NUMBER]);
	frame->column = position_or_unknown(line.fields[OTLP_LINE_COLUMN]);
}

/* The text form would read an attribute such as "module" as the frame's own. */
static StringId
read_frame_attributes(OtlpStacks *s, Span location)
{
	StringInfo key = &s->attribute.key;
	ProtobufField field;
	uint64 index;

	while (protobuf_next(&location, &field))
	{
		while (field.number == OTLP_LOCATION_ATTRIBUTES &&
			   protobuf_next_integer(&field, &index))
		{
			otlp_read_attribute(s->d, index, field.place, &s->attribute);
			if (is_sentry_frame_key(str_of_buffer(key)))
				append_str(key, STR("_otlp"));
			otlp_add_attribute(&s->attribute, &s->attributes);
		}
	}
	return profile_object(s->p, &s->attributes);
}

static void
add_frame(OtlpStacks *s, Frame frame, const MemoryMapping *mapping,
		  uint64 address)
{
	if (frame.name == NO_STRING)
		name_by_mapping(s->p, &frame, mapping, address);
	check_limit(s->location_frames.count + 1, MAX_ITEMS, "number of frames");
	VECTOR_PUSH(s->location_frames) = profile_frame(s->p, frame);
}

static uint32
read_location(OtlpStacks *s, Span message)
{
	FlatMessage flat = protobuf_flat_span(message, OTLP_LOCATION_ADDRESS);
	uint64 address = flat.fields[OTLP_LOCATION_ADDRESS];
	uint32 first = s->location_frames.count;
	uint32 number =
		look_up(s, &s->mapping_numbers, OTLP_MAPPINGS,
				flat.fields[OTLP_LOCATION_MAPPING], message, read_mapping);
	const MemoryMapping *mapping = &s->mapping_list.items[number];
	Frame frame = {.module = mapping->module};
	ProtobufField field;

	frame.attributes = read_frame_attributes(s, message);
	while (protobuf_next(&message, &field))
	{
		if (field.number == OTLP_LOCATION_LINE)
		{
			read_line(s, &field, &frame);
			add_frame(s, frame, mapping, address);
		}
	}
	if (s->location_frames.count == first)
		add_frame(s, frame, mapping, address);
	VECTOR_PUSH(s->location_frames) = NOT_FOUND;
	return first;
}

static uint32
read_stack(OtlpStacks *s, Span message)
{
	uint32 stack = ROOT;
	ProtobufField field;
	uint64 index;

	while (protobuf_next(&message, &field))
	{
		while (field.number == OTLP_STACK_LOCATIONS &&
			   protobuf_next_integer(&field, &index))
		{
			uint32 at = look_up(s, &s->locations, OTLP_LOCATIONS, index,
								field.place, read_location);

			for (; s->location_frames.items[at] != NOT_FOUND; at++)
				VECTOR_PUSH(s->path) = s->location_frames.items[at];
			check_limit(s->path.count, MAX_STACK_DEPTH, "stack depth");
		}
	}
	s->d->frames_used += s->path.count;
	check_limit(s->d->frames_used, MAX_ITEMS, "number of frames in the stacks");
	while (s->path.count > 0)
		stack = profile_call(s->p, stack, s->path.items[--s->path.count]);
	return stack;
}

uint32
otlp_stack(OtlpStacks *s, uint64 index, Span place)
{
	return look_up(s, &s->stacks, OTLP_STACKS, index, place, read_stack);
}
