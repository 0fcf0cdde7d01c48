/*
 * bundled_frame.c
 *		What a source map says of one JavaScript frame.
 *
 * V8 places a function at its parameter list, or at the start of an arrow
 * function or a class.  The mapping there gives the file and line, but its name
 * is often a parameter's.  The function's own name is in an earlier mapping.
 * The bundle's text is not at hand, but the frame has the minified name, and
 * its length tells where that token must begin.  With ^ for V8's position:
 *
 *		function n^(t)		#n^(t)					directly before
 *		n=^t=>t				n=function^(t)			before an equals sign
 *		n.prototype.run=function^(t)				V8 calls it "n.run"
 *
 * If no mapping begins at such a place, the frame keeps its name.  That is
 * right for methods and properties, which minifiers do not rename.
 */
#include "analysis/transform/bundled_frame.h"

#include "base/decimal.h"
#include "base/slices.h"

#define WIDTH(literal) ((int64) sizeof(literal) - 1)

/* A frame without a column is not looked up in a line with more mappings. */
#define MAX_LINE_MAPPINGS 256

/* The names of Node.js agents that write pprof, which has no columns there */

typedef struct AgentName
{
	Str path;	  /* Pyroscope's are "./app.js:tick:4"; else NO_STR */
	Str function; /* empty if it is anonymous */
	int32 column; /* from "(anonymous:L#4:C#21)"; else 0 */
} AgentName;

static int32
last_number(Str text)
{
	Str digits = slice_after_last(text, ":#");
	int64 number;

	return slice_while(digits, DIGITS).len == digits.len &&
				   decimal_to_int64(digits, 0, &number, NULL) &&
				   number <= PG_INT32_MAX
			   ? (int32) number
			   : 0;
}

static AgentName
parse_name(Str name, int32 line)
{
	Str last = slice_after_last(name, ":");
	bool has_path = last.len < name.len && last_number(name) == line;
	Str rest = has_path ? slice_less(name, last.len + 1) : name;
	const char *anonymous =
		rest.data
			? memmem(rest.data, rest.len, "(anonymous", WIDTH("(anonymous"))
			: NULL;
	AgentName parsed = {.function =
							has_path ? slice_after_last(rest, ":") : rest};

	if (anonymous)
		parsed.function = slice_from(rest, anonymous - rest.data);
	if (has_path && parsed.function.len < rest.len)
		parsed.path = slice_less(rest, parsed.function.len + 1);
	if (anonymous && slice_contains(parsed.function, STR(":C#")))
		parsed.column = last_number(slice_less(parsed.function, 1));
	if (anonymous)
		parsed.function.len = 0;
	return parsed;
}

/* Spells the original frame's name as the agent spelled the bundled one's. */
static StringId
format_name_like(Profile *p, AgentName old, Str function, const Frame *frame,
				 int32 column)
{
	StringInfoData name;
	StringId id;

	initStringInfo(&name);
	if (old.path.data)
	{
		append_str(&name, string_at(p, frame->file));
		appendStringInfoChar(&name, ':');
	}
	if (function.len > 0)
		append_str(&name, function);
	else if (old.column > 0)
		appendStringInfo(&name, "(anonymous:L#%d:C#%d)", frame->line, column);
	else
		append_str(&name, ANONYMOUS);
	if (old.path.data)
		appendStringInfo(&name, ":%d", frame->line);
	id = profile_name(p, str_of_buffer(&name));
	pfree(name.data);
	return id;
}

/* Finding the function's name */

typedef struct MapCursor
{
	DebugFile *map;
	Position position; /* V8's */
	int64 at;		   /* the last mapping that is not after it */
} MapCursor;

/* How far a mapping is before the position, or -1 if it is on another line. */
static int64
distance(const MapCursor *cursor, int64 number)
{
	const Mapping *m = source_map_mapping(cursor->map, number);

	if (m == NULL || m->generated.line != cursor->position.line)
		return -1;
	return cursor->position.column - m->generated.column;
}

/* A mapping's name, unless it is a keyword, which terser gives as names too. */
static Str
identifier(const MapCursor *cursor, int64 number)
{
	const Mapping *m = source_map_mapping(cursor->map, number);
	Str name = source_map_string(cursor->map, m ? m->name : NO_STRING);

	return any_word(name, str_equal, "async function class constructor this ")
			   ? NO_STR
			   : name;
}

static NameRole
role(const MapCursor *cursor, int64 number)
{
	return source_map_mapping(cursor->map, number)->role;
}

static bool
on_same_source_line(const MapCursor *cursor, int64 first, int64 second)
{
	const Mapping *a = source_map_mapping(cursor->map, first);
	const Mapping *b = source_map_mapping(cursor->map, second);

	return a && b && a->source == b->source &&
		   a->original.line == b->original.line;
}

/* A name's length in columns, which count UTF-16 code units. */
static int64
width(Str name)
{
	int64 units = 0;

	for (size_t i = 0; i < name.len; i++)
	{
		unsigned char byte = name.data[i];

		units += ((byte & 0xC0) != 0x80) + (byte >= 0xF0);
	}
	return units;
}

/* The name that the source's text gave to the function; see content.h. */
static Str
name_from_source(const MapCursor *cursor)
{
	int64 keyword = cursor->at - (distance(cursor, cursor->at) == 0);
	int64 before = distance(cursor, keyword);

	/* The script's own top level is here, whatever it begins with. */
	if (cursor->position.line == 0 && cursor->position.column == 0)
		return NO_STR;
	if (role(cursor, cursor->at) == ROLE_FUNCTION &&
		distance(cursor, cursor->at) <= WIDTH("async function* "))
		return identifier(cursor, cursor->at);
	if ((before == WIDTH("function") || before == WIDTH("constructor")) &&
		role(cursor, keyword) == ROLE_FUNCTION)
		return identifier(cursor, keyword);
	return NO_STR;
}

/* The name of the token that ends at the position. */
static Str
declared_name(const MapCursor *cursor, Str minified)
{
	bool is_exact = distance(cursor, cursor->at) == 0;
	int64 token = cursor->at - is_exact;
	Str name = identifier(cursor, token);

	if (distance(cursor, token) != width(minified))
		return NO_STR;

	/* terser names a private method at its parenthesis. */
	if (name.len == 0 && is_exact && str_starts_with(minified, STR("#")))
		return identifier(cursor, cursor->at);

	/*
	 * In "ab=c?t=>t", the token c is as far from the arrow as the name is long.
	 */
	if (is_exact && role(cursor, token) != ROLE_DEFINITION &&
		source_map_mapping(cursor->map, cursor->at)->original.column !=
			source_map_mapping(cursor->map, token)->original.column +
				width(name))
		return NO_STR;
	return name;
}

/*
 * Without the source's text, "n=t=>t" looks like the end of "a=n?t=>t".  So the
 * token must then be the first with a name on the function's line.
 */
static bool
is_assigned(const MapCursor *cursor, int64 token, int64 function)
{
	return role(cursor, token) == ROLE_DEFINITION ||
		   (on_same_source_line(cursor, token, function) &&
			!(on_same_source_line(cursor, token - 1, token) &&
			  identifier(cursor, token - 1).len > 0));
}

/* The name of the first token in "n=" or "n.run=", before this mapping. */
static Str
name_assigned_at(const MapCursor *cursor, int64 function, Str minified)
{
	Str variable = slice_before(minified, ".");
	bool is_member = variable.len < minified.len;

	for (int64 token = function - 1; token >= function - (is_member ? 5 : 1) &&
									 distance(cursor, token) >= 0;
		 token--)
	{
		int64 gap = distance(cursor, token) - distance(cursor, function) -
					width(minified);

		if (is_member && gap > WIDTH(".prototype"))
			gap -= WIDTH(".prototype");
		if ((gap == WIDTH("=") || gap == WIDTH(" = ")) &&
			(is_member || is_assigned(cursor, token, function)))
			return identifier(cursor, token);
	}
	return NO_STR;
}

/* The function begins at the position, or at the keywords before it. */
static Str
assigned_name(const MapCursor *cursor, Str minified)
{
	for (int64 start = cursor->at;; start--)
	{
		int64 before = distance(cursor, start);
		Str name;

		if (before != 0 &&
			(before < WIDTH("function") || before > WIDTH("async function* ") ||
			 identifier(cursor, start).len > 0))
			return NO_STR;
		name = name_assigned_at(cursor, start, minified);
		if (name.len > 0)
			return name;
	}
}

/* Appends the function's original name, or else the one that it has. */
static void
append_function_name(StringInfo out, const MapCursor *cursor, Str minified)
{
	Str name = name_from_source(cursor);
	Str member = NO_STR;

	if (any_word(slice_before(minified, " "), str_equal, "get set ") &&
		minified.len > WIDTH("get "))
	{
		append_str(out, (Str){minified.data, WIDTH("get ")});
		minified = slice_from(minified, WIDTH("get "));
	}
	if (name.len == 0 && minified.len > 0)
		name = declared_name(cursor, minified);
	if (name.len == 0 && minified.len > 0)
	{
		name = assigned_name(cursor, minified);
		member = slice_from(minified, slice_before(minified, ".").len);
	}
	if (name.len == 0)
	{
		append_str(out, minified);
		return;
	}
	if (str_starts_with(minified, STR("#")) && name.data[0] != '#')
		appendStringInfoChar(out, '#');
	append_str(out, name);
	append_str(out, member);
}

/* The frame */

/*
 * Without a column, only a line that comes wholly from one line of a source can
 * be mapped.  Returns one of its mappings, or NULL.
 */
static const Mapping *
mapping_of_line(const MapCursor *end)
{
	for (int64 n = end->at; distance(end, n) >= 0; n--)
	{
		if (end->at - n >= MAX_LINE_MAPPINGS ||
			!on_same_source_line(end, n, end->at))
			return NULL;
	}
	return distance(end, end->at) >= 0 ? source_map_mapping(end->map, end->at)
									   : NULL;
}

StringId
frame_script(const Profile *p, const Frame *frame)
{
	if (frame->line == 0 ||
		str_equal(string_at(p, frame->module), MAPPED_MODULE))
		return NO_STRING;
	return frame->abs_path != NO_STRING ? frame->abs_path : frame->file;
}

int32
frame_column(const Profile *p, const Frame *frame)
{
	if (frame->column > 0)
		return frame->column;
	return parse_name(string_at(p, frame->name), frame->line).column;
}

Frame
original_frame(Profile *p, Frame frame, DebugFile *map)
{
	AgentName old = parse_name(string_at(p, frame.name), frame.line);
	int32 column = frame_column(p, &frame);
	MapCursor cursor = {
		map, {frame.line - 1, column > 0 ? column - 1 : MAX_POSITION}};
	Frame result = {frame.name, frame.file,	  profile_name(p, MAPPED_MODULE),
					frame.line, frame.column, frame.in_app};
	const Mapping *m;
	StringInfoData function;

	cursor.at = (int64) source_map_count_through(map, cursor.position) - 1;
	if (column == 0)
		m = mapping_of_line(&cursor);
	else
		m = distance(&cursor, cursor.at) >= 0
				? source_map_mapping(map, cursor.at)
				: NULL;

	/* With a column, this is the bundler's code, and no map can tell more. */
	if (m == NULL || m->provenance == FROM_NOWHERE)
		return column > 0 ? result : frame;
	if (m->provenance == FROM_LIBRARY)
		result.in_app = IN_APP_NO;
	if (m->source != NO_STRING)
	{
		result.file = profile_name(p, source_map_string(map, m->source));
		result.line = m->original.line + 1;
		column = column > 0 ? m->original.column + 1 : 0;
		result.column = frame.column > 0 ? column : 0;
	}
	initStringInfo(&function);
	if (column > 0)
		append_function_name(&function, &cursor, old.function);
	else
		append_str(&function, old.function);
	result.name =
		format_name_like(p, old, str_of_buffer(&function), &result, column);
	pfree(function.data);
	return result;
}
