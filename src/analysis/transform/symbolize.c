/*
 * symbolize.c
 *		Names frames from debug files.
 */
#include "analysis/transform/symbolize.h"

#include "analysis/transform/bundled_frame.h"
#include "base/slices.h"
#include "model/unnamed.h"
#include "storage/debug_native.h"

/*
 * The keys of the fields that a native file sets, and that a source map does.
 */
#define POSITION_KEYS "function name filename file abs_path lineno line column "
#define MAPPED_KEYS POSITION_KEYS "colno module in_app "

typedef struct BestFile
{
	DebugFile *file;
	Memo strings; /* the profile's string for each of the file's */
} BestFile;

typedef struct Symbolizer
{
	Dict ids;
	VECTOR(BestFile) files; /* by id */
	Scripts scripts;		/* those that have a source map */

	/*
	 * What each frame becomes is a run in the chains: a count, then that many
	 * frames, outermost first.  The memo has the position after the count.
	 */
	VECTOR(uint32) chains;
	Memo chain_starts;

	/* Scratch space. */
	NativeFrames found;
	JsonObject kept;
} Symbolizer;

/* The digest breaks ties, so that the order of the files does not matter. */
static bool
tells_more(const DebugFile *a, const DebugFile *b)
{
	if (a->header.detail != b->header.detail)
		return a->header.detail > b->header.detail;
	if (a->header.locations != b->header.locations)
		return a->header.locations > b->header.locations;
	return str_compare(a->digest, b->digest) > 0;
}

static void
add_file(Symbolizer *s, DebugFile *file)
{
	for (uint32 i = 0; i < file->header.id_count; i++)
	{
		Str id = file->header.ids[i];
		uint32 number = dict_add(&s->ids, id.data, id.len);

		if (number == s->files.count)
			VECTOR_PUSH(s->files) = (BestFile){file};
		else if (tells_more(file, s->files.items[number].file))
			s->files.items[number].file = file;
	}
}

static BestFile *
file_with_id(const Symbolizer *s, Str id)
{
	uint32 number = dict_find(&s->ids, id.data, id.len);

	if (number == NOT_FOUND)
		return NULL;
	return &s->files.items[number];
}

static StringId
string_of_file(BestFile *best, Profile *p, uint32 number)
{
	StringId id = memo_get(&best->strings, number);

	if (id != NOT_KNOWN || number == 0)
		return id;
	return memo_set(&best->strings, number,
					profile_name(p, native_string(best->file, number)));
}

static bool
linked_address(DebugFile *file, BuildAddress place, uint64 *address)
{
	if (place.space == ADDRESS_IN_FILE)
		return native_address_in_file(file, place.address, address);
	if (place.space == ADDRESS_IN_IMAGE)
		return native_address_in_image(file, place.address, address);
	*address = place.address;
	return true;
}

/*
 * The attributes, less any that the text form would read as a name or a
 * position, such as a source's "lineno": null.
 */
static StringId
without_position(Symbolizer *s, Profile *p, StringId attributes,
				 const char *keys)
{
	JsonCursor *c;

	if (attributes == NO_STRING)
		return NO_STRING;
	c = json_open_object(string_at(p, attributes));
	while (json_next_key(c))
	{
		if (any_word(json_key(c), str_equal, keys))
			json_skip(c);
		else
			json_object_take(&s->kept, c);
	}
	json_close(c);
	return profile_object(p, &s->kept);
}

/* Appends the frames at an address to the chains, if a file knows them. */
static void
add_native_frames(Symbolizer *s, Profile *p, Frame unnamed, BuildAddress place)
{
	BestFile *best = file_with_id(s, place.build);
	uint64 address;

	if (best == NULL || !linked_address(best->file, place, &address))
		return;
	native_frames(best->file, address, &s->found);
	if (s->found.count > 0)
		unnamed.attributes =
			without_position(s, p, unnamed.attributes, POSITION_KEYS);
	while (s->found.count > 0)
	{
		NativeFrame found = s->found.items[--s->found.count];
		Frame frame = {.name = string_of_file(best, p, found.function),
					   .module = unnamed.module,
					   .line = found.line,
					   .in_app = unnamed.in_app,
					   .stand_ins = unnamed.stand_ins & MODULE_IS_PACKAGE,
					   .attributes = unnamed.attributes};

		frame.file = string_of_file(best, p, found.file);
		VECTOR_PUSH(s->chains) = profile_frame(p, frame);
	}
}

/* Appends what a source map says of a frame, if it can place it. */
static void
add_original_frame(Symbolizer *s, Profile *p, Frame bundled, DebugFile *map)
{
	Frame frame = original_frame(p, bundled, map);

	if (frame.module == bundled.module)
		return;
	frame.attributes = without_position(s, p, bundled.attributes, MAPPED_KEYS);
	VECTOR_PUSH(s->chains) = profile_frame(p, frame);
}

static uint32
add_chain(Symbolizer *s, Profile *p, uint32 number)
{
	Frame frame = *frame_at(p, number);
	const Script *script = script_of_frame(&s->scripts, p, &frame);
	BuildAddress place;
	uint32 start;

	CHECK_FOR_INTERRUPTS();
	VECTOR_PUSH(s->chains) = 0;
	start = s->chains.count;
	if (frame_is_unnamed(p, &frame, &place))
		add_native_frames(s, p, frame, place);
	else if (script)
		add_original_frame(s, p, frame, script->map);
	if (s->chains.count == start)
		VECTOR_PUSH(s->chains) = number;
	s->chains.items[start - 1] = s->chains.count - start;
	check_limit(s->chains.count, (int64) 4 * MAX_ITEMS,
				"number of inlined frames");
	return memo_set(&s->chain_starts, number, start);
}

static uint32
expand_frame(Profile *p, uint32 stack, uint32 frame, void *state)
{
	Symbolizer *s = state;
	uint32 start = memo_get(&s->chain_starts, frame);

	if (start == NOT_KNOWN)
		start = add_chain(s, p, frame);
	for (uint32 i = 0; i < s->chains.items[start - 1]; i++)
		stack = profile_call(p, stack, s->chains.items[start + i]);
	return stack;
}

void
symbolize_ahead(StackRule rule, Profile *p, uint32 first, uint32 end)
{
	for (uint32 frame = first; frame < end; frame++)
		add_chain(rule.state, p, frame);
}

StackRule
symbolize_rule(DebugFile *const *files, uint32 count, const Scripts *scripts)
{
	Symbolizer *s = new_array(Symbolizer, 1);

	for (uint32 i = 0; i < count; i++)
	{
		if (files[i]->header.kind == DEBUG_NATIVE)
			add_file(s, files[i]);
	}
	for (uint32 i = 0; i < scripts->list.count; i++)
	{
		const Script *script = &scripts->list.items[i];

		if (script->map)
			add_script(&s->scripts, script->url)->map = script->map;
	}
	return (StackRule){.expand = expand_frame, .state = s};
}
