/*
 * firefox/stacks.c
 *		Strings, functions, frames and stacks.
 *
 * A raw profile's frame has a location string.  A processed one's refers to a
 * function, and that to its name, its source file and its resource.
 */
#include "formats/firefox/stacks.h"

#include "formats/fields.h"

#define RESOURCE_IS_LIBRARY 1

typedef struct Resource
{
	StringId module;
	uint32 library; /* or NOT_FOUND */
} Resource;

typedef struct StackReader
{
	Profile *p;
	const FirefoxTables *tables;
	const Libraries *libraries;
	FirefoxStacks *text; /* has the strings and sources that apply */

	VECTOR(Resource) resources;
	VECTOR(Frame) functions;
	VECTOR(uint32) function_libraries; /* in a processed profile */
	VECTOR(uint32) frames;
	VECTOR(uint32) calling_frames; /* the same, where they have a callee */
} StackReader;

bool
firefox_take_table(FirefoxTables *tables, JsonCursor *c)
{
	if (json_key_is(c, "stringTable") || json_key_is(c, "stringArray"))
		tables->strings = firefox_take_part(c);
	else if (json_key_is(c, "sources"))
		tables->sources = firefox_take_part(c);
	else if (json_key_is(c, "resourceTable"))
		tables->resources = firefox_take_part(c);
	else if (json_key_is(c, "funcTable"))
		tables->functions = firefox_take_part(c);
	else if (json_key_is(c, "frameTable"))
		tables->frames = firefox_take_part(c);
	else if (json_key_is(c, "stackTable"))
		tables->stacks = firefox_take_part(c);
	else
		return false;
	return true;
}

/* Most strings are those of markers, so none is interned yet. */
static void
read_strings(FirefoxPart part, FirefoxStacks *text)
{
	JsonCursor *c = firefox_open_part(part);

	json_enter_array(c);
	while (json_next_element(c))
	{
		check_limit(text->strings.count + 1, MAX_ITEMS, "number of strings");
		VECTOR_PUSH(text->strings) =
			json_accept_null(c) ? NO_STR : json_read_lasting_text(c);
	}
	json_close(c);
	text->names = new_array(StringId, text->strings.count);
}

static StringId
name_of_string(StackReader *r, uint32 index)
{
	FirefoxStacks *text = r->text;

	if (index >= text->strings.count)
		return NO_STRING;
	if (text->names[index] == NO_STRING)
		text->names[index] = profile_name(r->p, text->strings.items[index]);
	return text->names[index];
}

static uint32
string_index_at(const StackReader *r, FirefoxPart table,
				const FirefoxColumn *column, uint32 row)
{
	CHECK_FOR_INTERRUPTS();
	return firefox_index_at(table, column, row, r->text->strings.count);
}

static StringId
name_at(StackReader *r, FirefoxPart table, const FirefoxColumn *column,
		uint32 row)
{
	return name_of_string(r, string_index_at(r, table, column, row));
}

static void
read_sources(StackReader *r)
{
	FirefoxPart table = r->tables->sources;
	FirefoxColumn file = {"filename"};

	firefox_read_table(table, &file, 1);
	for (uint32 row = 0; row < file.cells.count; row++)
		VECTOR_PUSH(r->text->source_files) =
			string_index_at(r, table, &file, row);
	firefox_free_columns(&file, 1);
}

/*
 * Only a library is a module.  Other resources are a script's host or
 * extension, which its URL shows already.
 */
static void
read_resources(StackReader *r)
{
	enum
	{
		NAME,
		TYPE,
		LIBRARY
	};
	FirefoxColumn columns[] = {{"name"}, {"type"}, {"lib"}};
	FirefoxPart table = r->tables->resources;

	firefox_read_table(table, columns, lengthof(columns));
	for (uint32 row = 0;
		 row < Max(columns[NAME].cells.count, columns[TYPE].cells.count); row++)
	{
		Resource resource = {NO_STRING, NOT_FOUND};
		int64 library = cell_at(&columns[LIBRARY], row);

		if (cell_at(&columns[TYPE], row) == RESOURCE_IS_LIBRARY)
			resource.module = name_at(r, table, &columns[NAME], row);
		if (library >= 0 && library < r->libraries->count)
			resource.library = (uint32) library;
		VECTOR_PUSH(r->resources) = resource;
	}
	firefox_free_columns(columns, lengthof(columns));
}

static int32
position_at(const FirefoxColumn *column, uint32 row)
{
	return position_or_unknown(cell_at(column, row));
}

static void
read_functions(StackReader *r)
{
	enum
	{
		NAME,
		RESOURCE,
		FILE_NAME,
		SOURCE,
		LINE,
		COLUMN
	};
	FirefoxColumn columns[] = {{"name"},   {"resource"},   {"fileName"},
							   {"source"}, {"lineNumber"}, {"columnNumber"}};
	FirefoxPart table = r->tables->functions;

	firefox_read_table(table, columns, lengthof(columns));
	for (uint32 row = 0; row < columns[NAME].cells.count; row++)
	{
		uint32 index = firefox_index_at(table, &columns[RESOURCE], row,
										r->resources.count);
		Resource resource = index < r->resources.count
								? r->resources.items[index]
								: (Resource){NO_STRING, NOT_FOUND};
		uint32 source = firefox_index_at(table, &columns[SOURCE], row,
										 r->text->source_files.count);
		Frame function = {
			.name = name_at(r, table, &columns[NAME], row),
			.file =
				source >= r->text->source_files.count
					? name_at(r, table, &columns[FILE_NAME], row)
					: name_of_string(r, r->text->source_files.items[source]),
			.module = resource.module,
			.line = position_at(&columns[LINE], row),
			.column = position_at(&columns[COLUMN], row),
		};

		VECTOR_PUSH(r->functions) = function;
		VECTOR_PUSH(r->function_libraries) = resource.library;
	}
	firefox_free_columns(columns, lengthof(columns));
}

/* Like firefox_index_at(), where none is not allowed. */
static uint32
required_index_at(FirefoxPart table, const FirefoxColumn *column, uint32 row,
				  uint32 length)
{
	uint32 index = firefox_index_at(table, column, row, length);

	CHECK_FOR_INTERRUPTS();
	if (index >= length)
		part_fail(table, "row %u has no \"%s\"", row, column->name);
	return index;
}

/* Many frames may have one location, so each becomes a function once. */
static Frame
function_at_location(StackReader *r, IdMap *known, uint32 string)
{
	uint32 *number = idmap_slot(known, string);

	if (*number >= r->functions.count)
	{
		*number = r->functions.count;
		VECTOR_PUSH(r->functions) = firefox_location(
			r->p, r->text->strings.items[string], r->libraries);
	}
	return r->functions.items[*number];
}

/*
 * In a profile that is not symbolicated, a name is an address in the process.
 * Replace it by the address within the library.
 */
static void
place_in_library(StackReader *r, Frame *frame, uint32 number, int64 address)
{
	const Library *library =
		number < r->libraries->count ? &r->libraries->items[number] : NULL;

	if (library && frame->module == NO_STRING)
		frame->module = library->module;
	if (address >= 0 &&
		str_starts_with(string_at(r->p, frame->name), STR("0x")))
		firefox_name_by_address(r->p, frame, library, address);
}

/*
 * A raw profile has the address that a call returns to.  The Firefox Profiler
 * and samply move it back into the call when they write a processed one.
 */
static Frame
as_raw_caller(StackReader *r, Frame frame)
{
	BuildAddress place;

	if (frame_is_unnamed(r->p, &frame, &place) && place.address > 0)
		profile_name_by_address(r->p, &frame, place.address - 1);
	return frame;
}

static void
read_frames(StackReader *r)
{
	enum
	{
		LOCATION,
		FUNCTION,
		LIBRARY,
		ADDRESS,
		LINE,
		COLUMN
	};
	FirefoxColumn columns[] = {{"location"}, {"func"}, {"lib"},
							   {"address"},	 {"line"}, {"column"}};
	FirefoxPart table = r->tables->frames;
	IdMap locations = {0};
	const FirefoxColumn *what;

	firefox_read_table(table, columns, lengthof(columns));
	what = &columns[columns[LOCATION].is_present ? LOCATION : FUNCTION];
	for (uint32 row = 0; row < what->cells.count; row++)
	{
		uint32 library = firefox_index_at(table, &columns[LIBRARY], row,
										  r->libraries->count);
		bool is_raw = what == &columns[LOCATION];
		Frame frame;

		if (is_raw)
			frame = function_at_location(
				r, &locations,
				required_index_at(table, what, row, r->text->strings.count));
		else
		{
			uint32 function =
				required_index_at(table, what, row, r->functions.count);

			frame = r->functions.items[function];
			if (library == NOT_FOUND)
				library = r->function_libraries.items[function];
		}
		place_in_library(r, &frame, library, cell_at(&columns[ADDRESS], row));
		if (position_at(&columns[LINE], row) > 0)
		{
			frame.line = position_at(&columns[LINE], row);
			frame.column = position_at(&columns[COLUMN], row);
		}
		VECTOR_PUSH(r->frames) = profile_frame(r->p, frame);
		VECTOR_PUSH(r->calling_frames) =
			is_raw ? profile_frame(r->p, as_raw_caller(r, frame))
				   : VECTOR_LAST(r->frames);
	}
	firefox_free_columns(columns, lengthof(columns));
}

/* A caller comes first.  Newer files say how many rows earlier; 0 is none. */
static void
read_stack_table(StackReader *r, FirefoxStacks *result)
{
	enum
	{
		FRAME,
		PREFIX,
		PREFIX_OFFSET
	};
	FirefoxColumn columns[] = {{"frame"}, {"prefix"}, {"prefixOffset"}};
	FirefoxPart table = r->tables->stacks;
	VECTOR(uint32) calling_stacks = {0}; /* by row, as the prefix of another */

	firefox_read_table(table, columns, lengthof(columns));
	firefox_require_column(table, &columns[FRAME]);
	if (!columns[PREFIX_OFFSET].is_present)
		firefox_require_column(table, &columns[PREFIX]);
	for (uint32 row = 0; row < columns[FRAME].cells.count; row++)
	{
		uint32 frame =
			required_index_at(table, &columns[FRAME], row, r->frames.count);
		uint32 prefix = firefox_index_at(table, &columns[PREFIX], row, row);
		uint32 back =
			firefox_index_at(table, &columns[PREFIX_OFFSET], row, row + 1);
		uint32 callers;

		if (back != NOT_FOUND && back > 0)
			prefix = row - back;
		callers =
			prefix < calling_stacks.count ? calling_stacks.items[prefix] : ROOT;
		VECTOR_PUSH(result->stacks) =
			profile_call(r->p, callers, r->frames.items[frame]);
		VECTOR_PUSH(calling_stacks) =
			profile_call(r->p, callers, r->calling_frames.items[frame]);
	}
	VECTOR_FREE(calling_stacks);
	firefox_free_columns(columns, lengthof(columns));
}

void
firefox_read_stacks(Profile *p, const FirefoxTables *tables,
					const Libraries *libraries, FirefoxStacks *shared,
					FirefoxStacks *result)
{
	StackReader r = {p, tables, libraries, result};

	if (tables->strings.json.data)
	{
		read_strings(tables->strings, result);
		read_sources(&r);
	}
	else if (shared)
		r.text = shared;
	if (tables->stacks.json.data == NULL)
		return;
	read_resources(&r);
	read_functions(&r);
	read_frames(&r);
	read_stack_table(&r, result);
	VECTOR_FREE(r.resources);
	VECTOR_FREE(r.function_libraries);
	VECTOR_FREE(r.calling_frames);
	VECTOR_FREE(r.functions);
	VECTOR_FREE(r.frames);
}

void
firefox_free_stacks(FirefoxStacks *stacks)
{
	if (stacks->names)
		pfree(stacks->names);
	VECTOR_FREE(stacks->strings);
	VECTOR_FREE(stacks->source_files);
	VECTOR_FREE(stacks->stacks);
}
