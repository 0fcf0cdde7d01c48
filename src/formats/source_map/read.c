/*
 * source_map/read.c
 *		Reads a source map, as ECMA-426 specifies it.
 *
 * An index map has sections, each of which is a map for a part of the bundle.
 * They are joined into one list of mappings.  The specification lets a reader
 * pass over a bad index or position, but here it is an error: all later
 * segments are relative to it, and would give wrong names.
 */
#include "formats/source_map/read.h"

#include "base/slices.h"
#include "base/unwrap.h"
#include "formats/source_map/content.h"
#include "formats/source_map/mappings.h"
#include "json/cursor.h"
#include "model/scripts.h"

#define MAX_SECTION_DEPTH 16

#define refuse_map(path, ...)                                                  \
	input_error(ERRCODE_INVALID_TEXT_REPRESENTATION, SOURCE_MAP_FORMAT, path,  \
				__VA_ARGS__)

typedef VECTOR(Str) Texts;

/*
 * The members of one map, which may come in any order.  The large ones are kept
 * as JSON until they are needed.
 */
typedef struct MapMembers
{
	bool has_version;
	bool has_sources;
	bool has_sections;
	Str file;
	Str debug_id;
	Str source_root;
	Texts sources;
	Texts contents; /* as JSON */
	Str mappings;	/* as JSON */
	VECTOR(uint32) names;
	VECTOR(int64) ignored;
} MapMembers;

typedef struct MapReader
{
	SourceMap *map;
	JsonCursor *cursor;
	SourceText source;
	uint64 path_bytes; /* a sourceRoot counts once for each source */
} MapReader;

/* One entry of "sources". */
typedef struct Source
{
	uint32 path;
	bool is_library;
	uint32 last_mapping; /* the head of a list, counted from 1 */
} Source;

static MapMembers read_map(MapReader *r, int depth);

/* Lists */

static bool
next_item(JsonCursor *c, uint32 count)
{
	check_limit(count, MAX_MAPPINGS, "length of a list in a source map");
	return json_next_element(c);
}

static Str
read_source(JsonCursor *c)
{
	Str source;

	if (json_accept_null(c))
		return NO_STR;
	source = json_read_lasting_text(c);

	/* An inlined image or module is its own URL, of any length. */
	if (slice_contains(source, STR("data:")) && source.len > MAX_NAME_BYTES / 2)
		return STR("data:");
	return source;
}

static Str
read_content(JsonCursor *c)
{
	if (json_accept_null(c))
		return NO_STR;
	if (json_peek(c) != TOKEN_STRING)
		json_fail(c, "expected a string or null");
	return json_skip(c);
}

static void
read_texts(JsonCursor *c, Texts *texts, Str (*read)(JsonCursor *c))
{
	texts->count = 0;
	json_enter_array(c);
	while (next_item(c, texts->count))
		VECTOR_PUSH(*texts) = read(c);
}

static void
read_names(MapReader *r, MapMembers *m)
{
	JsonCursor *c = r->cursor;

	m->names.count = 0;
	json_enter_array(c);
	while (next_item(c, m->names.count))
		VECTOR_PUSH(m->names) = json_accept_null(c)
									? NO_STRING
									: add_map_string(r->map, json_read_text(c));
}

static void
read_ignore_list(JsonCursor *c, MapMembers *m)
{
	m->ignored.count = 0;
	json_enter_array(c);
	while (next_item(c, m->ignored.count))
		VECTOR_PUSH(m->ignored) = json_read_integer(c);
}

/* An ordinary map */

static Source *
resolve_sources(MapReader *r, const MapMembers *m, const char *path)
{
	Source *sources = new_array(Source, m->sources.count);

	for (uint32 i = 0; i < m->sources.count; i++)
	{
		Str source = m->sources.items[i];

		CHECK_FOR_INTERRUPTS();
		if (source.data == NULL)
			continue;
		r->path_bytes += m->source_root.len + source.len;
		check_limit(r->path_bytes, MAX_INPUT_BYTES / 4,
					"size in bytes of a source map's paths");
		source = source_path(m->source_root, source);
		sources[i].path = add_map_string(r->map, source);
		sources[i].is_library = in_node_modules(source) ||
								any_word(source, str_starts_with,
										 "webpack/bootstrap webpack/runtime/ ");
		str_free(source);
	}
	for (uint32 i = 0; i < m->ignored.count; i++)
	{
		int64 index = m->ignored.items[i];

		if (index < 0 || index >= m->sources.count)
			refuse_map(psprintf("%s.ignoreList[%u]", path, i),
					   "source index %lld is out of range", (long long) index);
		sources[index].is_library = true;
	}
	return sources;
}

/* Goes through the list of one source's mappings, with its text at hand. */
static void
consult_content(MapReader *r, Str json, Mapping *mappings,
				const uint32 *earlier, uint32 last)
{
	JsonCursor *c = json_open(json, SOURCE_MAP_FORMAT, "$");

	source_text_set(&r->source, json_read_string(c));
	for (uint32 i = last; i != 0; i = earlier[i - 1])
	{
		CHECK_FOR_INTERRUPTS();
		consult_source(&r->source, r->map, &mappings[i - 1]);
	}
	json_close(c);
}

/* Replaces the indexes in these mappings by what they stand for. */
static void
resolve_mappings(MapReader *r, const MapMembers *m, Source *sources,
				 Mapping *mappings, uint32 count)
{
	uint32 *earlier = raw_array(uint32, count);

	for (uint32 i = 0; i < count; i++)
	{
		Mapping *mapping = &mappings[i];
		Source *source;

		CHECK_FOR_INTERRUPTS();
		if (mapping->provenance == FROM_NOWHERE)
			continue;
		source = &sources[mapping->source - 1];
		earlier[i] = source->last_mapping;
		source->last_mapping = i + 1;
		mapping->source = source->path;
		if (source->is_library)
			mapping->provenance = FROM_LIBRARY;
		if (mapping->name != NO_STRING)
			mapping->name = m->names.items[mapping->name - 1];
		mapping->role = mapping->name != NO_STRING ? ROLE_TOKEN : ROLE_NONE;
	}
	for (uint32 i = 0; i < Min(m->sources.count, m->contents.count); i++)
	{
		if (m->contents.items[i].data && sources[i].last_mapping != 0)
			consult_content(r, m->contents.items[i], mappings, earlier,
							sources[i].last_mapping);
	}
	pfree(earlier);
}

static void
add_mappings(MapReader *r, const MapMembers *m, const char *path)
{
	uint32 first = r->map->mappings.count;
	Source *sources;
	JsonCursor *c;

	if (m->mappings.data == NULL || !m->has_sources)
		refuse_map(path, "\"%s\" is missing",
				   m->mappings.data == NULL ? "mappings" : "sources");
	sources = resolve_sources(r, m, path);
	c = json_open_part(m->mappings, SOURCE_MAP_FORMAT,
					   psprintf("%s.mappings", path));
	decode_mappings(r->map, json_read_string(c), c->root, m->sources.count,
					m->names.count);
	json_close(c);
	if (r->map->mappings.count > first)
		resolve_mappings(r, m, sources, r->map->mappings.items + first,
						 r->map->mappings.count - first);
	pfree(sources);
}

/* An index map */

static Position
read_offset(JsonCursor *c)
{
	Position offset = {-1, -1};

	json_enter_object(c);
	while (json_next_key(c))
	{
		int32 *field = json_key_is(c, "line")	  ? &offset.line
					   : json_key_is(c, "column") ? &offset.column
												  : NULL;
		int64 value;

		if (field == NULL)
		{
			json_skip(c);
			continue;
		}
		value = json_read_integer(c);
		if (value < 0 || value > MAX_POSITION)
			json_fail(c, "%lld is out of range", (long long) value);
		*field = (int32) value;
	}
	if (offset.line < 0 || offset.column < 0)
		json_fail(c, "an offset needs a \"line\" and a \"column\"");
	return offset;
}

/* An offset's column counts only on the section's first line. */
static Position
offset_by(JsonCursor *c, Position position, Position offset)
{
	int32 columns = position.line == 0 ? offset.column : 0;

	if (position.line > MAX_POSITION - offset.line ||
		position.column > MAX_POSITION - columns)
		json_fail(c, "a generated position is out of range");
	return (Position){position.line + offset.line, position.column + columns};
}

/* NOLINTBEGIN(misc-no-recursion): MAX_SECTION_DEPTH bounds it */

/*
 * A section may not begin before the last position of the one before it, which
 * is given.  Returns its own last position.
 */
static Position
read_section(MapReader *r, int depth, Position last)
{
	JsonCursor *c = r->cursor;
	uint32 first = r->map->mappings.count;
	Position offset = {-1, -1};
	bool has_map = false;

	/* This ends the previous section's last mapping. */
	add_mapping(r->map, (Mapping){0});
	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "offset"))
			offset = read_offset(c);
		else if (json_key_is(c, "map"))
		{
			r->map->mappings.count = first + 1;
			read_map(r, depth + 1);
			has_map = true;
		}
		else
			json_skip(c);
	}
	if (offset.line < 0 || !has_map)
		json_fail(c, "a section needs an \"offset\" and a \"map\"");
	if (compare_positions(offset, last) < 0)
		json_fail(c, "the section begins before the previous one ends");
	for (uint32 i = first; i < r->map->mappings.count; i++)
	{
		Position *generated = &r->map->mappings.items[i].generated;

		*generated = offset_by(c, *generated, offset);
		if (compare_positions(*generated, last) > 0)
			last = *generated;
	}
	return last;
}

static void
read_sections(MapReader *r, int depth)
{
	Position last = {0, 0};

	check_limit(depth + 1, MAX_SECTION_DEPTH,
				"depth of a source map's sections");
	json_enter_array(r->cursor);
	while (json_next_element(r->cursor))
		last = read_section(r, depth, last);
}

/* Either */

static Str
read_debug_id(JsonCursor *c)
{
	Str text = json_read_string(c);
	Str id = canonical_debug_id(text);

	if (id.data == NULL && text.len > 0)
		json_fail(c, "\"%s\" is not a UUID", str_for_message(text));
	return id;
}

static void
read_member(MapReader *r, MapMembers *m, int depth)
{
	JsonCursor *c = r->cursor;

	if (json_accept_null(c))
		return;
	if (json_key_is(c, "version"))
	{
		if (json_read_integer(c) != 3)
			json_fail(c, "only version 3 is supported");
		m->has_version = true;
	}
	else if (json_key_is(c, "file"))
		m->file = json_read_lasting_text(c);
	else if (json_key_is(c, "debugId") || json_key_is(c, "debug_id"))
		m->debug_id = read_debug_id(c);
	else if (json_key_is(c, "sourceRoot"))
		m->source_root = json_read_lasting_text(c);
	else if (json_key_is(c, "sources"))
	{
		read_texts(c, &m->sources, read_source);
		m->has_sources = true;
	}
	else if (json_key_is(c, "sourcesContent"))
		read_texts(c, &m->contents, read_content);
	else if (json_key_is(c, "names"))
		read_names(r, m);
	else if (json_key_is(c, "ignoreList") ||
			 (json_key_is(c, "x_google_ignoreList") && m->ignored.count == 0))
		read_ignore_list(c, m);
	else if (json_key_is(c, "mappings"))
		m->mappings = json_skip(c);
	else if (json_key_is(c, "sections"))
	{
		read_sections(r, depth);
		m->has_sections = true;
	}
	else
		json_skip(c);
}

/* Adds a map's mappings, and returns its members other than the lists. */
static MapMembers
read_map(MapReader *r, int depth)
{
	char *path = json_path(r->cursor);
	MapMembers m = {0};

	json_enter_object(r->cursor);
	while (json_next_key(r->cursor))
		read_member(r, &m, depth);
	if (!m.has_version)
		refuse_map(path, "\"version\" is missing");
	if (!m.has_sections)
		add_mappings(r, &m, path);
	VECTOR_FREE(m.sources);
	VECTOR_FREE(m.contents);
	VECTOR_FREE(m.names);
	VECTOR_FREE(m.ignored);
	pfree(path);
	return m;
}

/* NOLINTEND(misc-no-recursion) */

static int
compare_generated(uint32 a, uint32 b, const void *arg)
{
	const Mapping *mappings = arg;

	DECIDE_BY(compare_positions(mappings[a].generated, mappings[b].generated));
	return COMPARE(a, b);
}

/* Of several mappings at one position, the last is kept, as in Node.js. */
static void
sort_mappings(SourceMap *map)
{
	Mapping *given = map->mappings.items;
	uint32 count = map->mappings.count;
	uint32 *order = sorted_ids(count, compare_generated, given);

	map->mappings.items = raw_array(Mapping, count);
	map->mappings.count = 0;
	map->mappings.capacity = count;
	for (uint32 i = 0; i < count; i++)
	{
		if (i + 1 == count ||
			compare_positions(given[order[i]].generated,
							  given[order[i + 1]].generated) != 0)
			map->mappings.items[map->mappings.count++] = given[order[i]];
	}
}

/* A server may put a first line before the JSON, so that it cannot be run. */
static Str
without_guard(Str text)
{
	if (!str_starts_with(text, STR(")]}")))
		return text;
	return slice_from(text, slice_before(text, "\r\n{").len);
}

static void
identify_bundle(SourceMap *map, const MapMembers *m, BundleFacts facts)
{
	Str file = facts.file.data ? facts.file : m->file;
	Str given_id = canonical_debug_id(facts.debug_id);

	check_limit(Max(file.len, facts.release.len), MAX_NAME_BYTES,
				"length in bytes of a name");
	map->bundle = script_path(file);
	if (str_ends_with(map->bundle, STR(".map")))
		map->bundle.len -= strlen(".map");
	map->release = facts.release;
	map->debug_id = m->debug_id.data ? m->debug_id : given_id;

	if (facts.debug_id.data && given_id.data == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("debug id \"%s\" is not a UUID",
					   str_for_message(facts.debug_id)));
	if (given_id.data && !str_equal(given_id, map->debug_id))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("source map has the debug id %s, not %s",
					   map->debug_id.data, given_id.data));
	if (map->bundle.len == 0 && map->debug_id.len == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("source map has neither a debug id nor a file name"),
				errhint("Give the path of the bundle that it describes."));
}

SourceMap *
read_source_map(Str file, BundleFacts facts)
{
	Str text = unwrap_input(file, SOURCE_MAP_FORMAT);
	MapReader r = {new_array(SourceMap, 1)};
	MapMembers members;

	check_unwrapped_size(text.len, SMALL_FILE_JSON_BYTES);
	require_utf8(text, 0, SOURCE_MAP_FORMAT);
	r.cursor = json_open(without_guard(text), SOURCE_MAP_FORMAT, "$");
	members = read_map(&r, 0);
	json_close(r.cursor);
	identify_bundle(r.map, &members, facts);
	sort_mappings(r.map);
	return r.map;
}
