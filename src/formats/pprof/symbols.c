/*
 * pprof/symbols.c
 *		Reads pprof's mappings, functions and locations, and makes stacks of
 *		them.
 *
 * An address is kept only as the name of a frame that has no other.  Beside a
 * name it would split each line into a frame per instruction.
 */
#include "formats/pprof/symbols.h"

#include "formats/fields.h"

static void
define_id(IdMap *map, uint64 id, uint32 value, const char *what, Span place)
{
	uint32 *slot = idmap_slot(map, id);

	if (*slot != NOT_FOUND)
		span_fail(place, "%s %llu is defined twice", what,
				  (unsigned long long) id);
	*slot = value;
}

void
pprof_read_mapping(PprofSymbols *s, ProtobufField *field)
{
	FlatMessage flat = protobuf_flat_message(field, MAPPING_BUILD_ID);
	uint32 known = idmap_find(&s->mapping_numbers, flat.fields[ENTRY_ID]);
	MemoryMapping mapping = {
		.module = pprof_name_field(s->strings, &flat, MAPPING_FILE),
		.build = pprof_string_field(s->strings, &flat, MAPPING_BUILD_ID),
		.start = flat.fields[MAPPING_START],
		.limit = flat.fields[MAPPING_LIMIT],
		.offset = flat.fields[MAPPING_OFFSET],
	};

	if (known != NOT_FOUND && s->mappings.items[known].module == mapping.module)
	{
		s->repeated_definitions++;

		/* If the two differ, nothing tells which one an address is in. */
		if (memcmp(&s->mappings.items[known], &mapping,
				   sizeof(MemoryMapping)) != 0)
			s->mappings.items[known].build = NO_STRING;
	}
	else
	{
		define_id(&s->mapping_numbers, flat.fields[ENTRY_ID], s->mappings.count,
				  "mapping", field->place);
		check_limit(s->mappings.count + 1, MAX_ITEMS, "number of mappings");
		VECTOR_PUSH(s->mappings) = mapping;
	}
	if (mapping.build != NO_STRING)
		json_object_add_string(&s->build_ids,
							   pprof_for_json(s->strings, mapping.module),
							   pprof_for_json(s->strings, mapping.build));
}

/* "go build -pgo" finds a call by its distance from this line. */
static StringId
start_line_as_attributes(PprofSymbols *s, const FlatMessage *function)
{
	int32 line = position_or_unknown(function->fields[FUNCTION_START_LINE]);

	if (line > 0)
		json_object_add_integer(&s->attributes, START_LINE_ATTRIBUTE, line);
	return profile_object(s->p, &s->attributes);
}

void
pprof_read_function(PprofSymbols *s, ProtobufField *field)
{
	FlatMessage function = protobuf_flat_message(field, FUNCTION_START_LINE);
	uint64 id = function.fields[ENTRY_ID];
	uint32 known = idmap_find(&s->function_numbers, id);
	Frame frame = {
		.name = pprof_name_field(s->strings, &function, FUNCTION_NAME),
		.file = pprof_name_field(s->strings, &function, FUNCTION_FILE),
		.attributes = start_line_as_attributes(s, &function),
	};

	if (frame.name == NO_STRING)
		frame.name =
			pprof_name_field(s->strings, &function, FUNCTION_SYSTEM_NAME);
	check_limit(s->functions.count + 1, MAX_ITEMS, "number of functions");
	if (id == 0 && ++s->idless_functions == 2)
		s->second_idless = field->place;
	if (known == NOT_FOUND || (id != 0 && memcmp(&s->functions.items[known],
												 &frame, sizeof(Frame)) != 0))
		define_id(&s->function_numbers, id, s->functions.count, "function",
				  field->place);
	else if (id != 0)
		s->repeated_definitions++;
	VECTOR_PUSH(s->functions) = frame;
}

/*
 * Old versions of Pyroscope's .NET agent leave out every function's id.  Their
 * lines count the functions from 1.  Where the lines have no ids either, there
 * is one function for each location, in the same order.
 */
static uint32
function_of(PprofSymbols *s, uint64 id)
{
	if (id != 0 && s->idless_functions == s->functions.count)
	{
		s->matches_by_position = true;
		return id <= s->functions.count ? (uint32) id - 1 : NOT_FOUND;
	}
	if (id != 0 || s->idless_functions < 2)
		return idmap_find(&s->function_numbers, id);
	s->matches_by_location = true;
	return s->locations.count < s->functions.count ? s->locations.count
												   : NOT_FOUND;
}

static Frame
read_line(PprofSymbols *s, const ProtobufField *field)
{
	FlatMessage line = protobuf_flat_message(field, LINE_COLUMN);
	uint64 id = line.fields[LINE_FUNCTION];
	uint32 function = function_of(s, id);
	Frame frame = {0};

	/* The id 0 is reserved to mean none, but .NET gives it to a function. */
	if (function != NOT_FOUND)
		frame = s->functions.items[function];
	else if (id != 0)
		span_fail(field->place, "function %llu is not defined",
				  (unsigned long long) id);
	frame.line = position_or_unknown(line.fields[LINE_NUMBER]);
	frame.column = position_or_unknown(line.fields[LINE_COLUMN]);
	return frame;
}

static void
add_location_frame(PprofSymbols *s, const FlatMessage *location, Frame frame)
{
	uint32 number =
		idmap_find(&s->mapping_numbers, location->fields[LOCATION_MAPPING]);

	/* Go's pprof too takes a mapping that is not defined for none. */
	MemoryMapping mapping =
		number == NOT_FOUND ? (MemoryMapping){0} : s->mappings.items[number];

	frame.module = mapping.module;
	if (frame.name == NO_STRING)
		name_by_mapping(s->p, &frame, &mapping,
						location->fields[LOCATION_ADDRESS]);
	check_limit(s->location_frames.count + 1, MAX_ITEMS, "number of frames");
	VECTOR_PUSH(s->location_frames) = profile_frame(s->p, frame);
}

static Frame
as_inlined(PprofSymbols *s, Frame frame)
{
	StringId *attributes = idmap_slot(&s->inlined_attributes, frame.attributes);

	if (*attributes == NOT_FOUND)
	{
		json_object_add_others(&s->attributes,
							   string_at(s->p, frame.attributes), NO_STR);
		json_object_add(&s->attributes, INLINED_ATTRIBUTE, STR("true"));
		*attributes = profile_object(s->p, &s->attributes);
	}
	frame.attributes = *attributes;
	return frame;
}

/* Each line but the last was inlined into the next. */
void
pprof_read_location(PprofSymbols *s, ProtobufField *outer)
{
	FlatMessage location = protobuf_flat_message(outer, LOCATION_ADDRESS);
	Span message = protobuf_bytes(outer);
	uint32 first = s->location_frames.count;
	Frame last = {0};
	bool has_line = false;
	ProtobufField field;

	while (protobuf_next(&message, &field))
	{
		if (field.number != LOCATION_LINE)
			continue;
		if (has_line)
			add_location_frame(s, &location, as_inlined(s, last));
		last = read_line(s, &field);
		has_line = true;
	}
	add_location_frame(s, &location, last);
	define_id(&s->location_numbers, location.fields[ENTRY_ID],
			  s->locations.count, "location", outer->place);
	VECTOR_PUSH(s->locations) =
		(Location){first, s->location_frames.count - first};
}

void
pprof_read_stack_locations(PprofSymbols *s, ProtobufField *field)
{
	uint64 id;

	while (protobuf_next_integer(field, &id))
	{
		uint32 number = idmap_find(&s->location_numbers, id);

		if (number == NOT_FOUND)
			span_fail(field->place, "location %llu is not defined",
					  (unsigned long long) id);
		check_limit(s->stack.count + 1, MAX_STACK_DEPTH, "stack depth");
		VECTOR_PUSH(s->stack) = s->locations.items[number];
	}
}

uint32
pprof_finish_stack(PprofSymbols *s)
{
	uint32 stack = ROOT;

	while (s->stack.count > 0)
	{
		Location location = s->stack.items[--s->stack.count];
		const uint32 *frames = s->location_frames.items + location.first;

		s->inlined_frames += location.count - 1;
		while (location.count > 0)
			stack = profile_call(s->p, stack, frames[--location.count]);
	}
	check_limit(s->inlined_frames, MAX_ITEMS,
				"number of inlined frames in the samples");
	return stack;
}

void
pprof_finish_symbols(const PprofSymbols *s, Notice *notice)
{
	uint32 count = s->idless_functions;

	if (s->matches_by_location &&
		(count != s->functions.count || count != s->locations.count ||
		 count != s->location_frames.count))
		span_fail(s->second_idless,
				  "%u functions have no id, and cannot be matched with the %u "
				  "locations",
				  count, s->locations.count);
	if (s->matches_by_location || s->matches_by_position)
		notice_add(notice, count, "matched", "function",
				   "without an id with the locations, by their order");
	notice_add(notice, s->repeated_definitions, "passed over",
			   "repeated definition", "");
}
