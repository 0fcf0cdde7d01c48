/*
 * source_map/content.c
 *		What a source's text adds to its mappings.
 *
 * A mapping points at a token, so a look at the next few words tells what is
 * there without parsing the source.  Where they are not what is expected, as in
 * another language, the mapping stays as the map has it.
 */
#include "formats/source_map/content.h"

#include "base/slices.h"
#include "formats/source_map/mappings.h"

#define BLANKS " \t"

/* How much of a line is looked at. */
#define WINDOW_BYTES 256

/* The words that may come before "function", "class" or "constructor". */
static const char modifiers[] =
	"export default async abstract public protected private ";

/* The length of the line terminator at the start of a text, or 0. */
static size_t
terminator_length(Str text)
{
	if (text.data[0] == '\n')
		return 1;
	if (text.data[0] == '\r')
		return str_starts_with(text, STR("\r\n")) ? 2 : 1;
	return str_starts_with(text, STR("\xE2\x80\xA8")) ||
				   str_starts_with(text, STR("\xE2\x80\xA9"))
			   ? 3
			   : 0;
}

/*
 * A blank line, a comment or an opening brace is never a parent, so it is given
 * the greatest indentation.
 */
static void
add_line(SourceText *source, Str text, size_t ascii)
{
	SourceLine line = {text.data - source->text.data, ascii,
					   slice_while(text, BLANKS).len, source->lines.count - 1};

	StaticAssertStmt((uint32) -1 == NOT_FOUND, "the first line has no parent");
	if (line.indent == text.len || strchr("/*{", text.data[line.indent]))
		line.indent = PG_UINT32_MAX;
	while (line.parent != NOT_FOUND &&
		   source->lines.items[line.parent].indent >= line.indent)
		line.parent = source->lines.items[line.parent].parent;
	check_limit(source->lines.count + 1, MAX_ITEMS, "number of source lines");
	VECTOR_PUSH(source->lines) = line;
}

void
source_text_set(SourceText *source, Str text)
{
	source->text = text;
	source->lines.count = 0;
	while (text.len > 0)
	{
		size_t len = 0;
		size_t ascii = 0;
		size_t terminator = 0;

		CHECK_FOR_INTERRUPTS();
		for (; len < text.len &&
			   (terminator = terminator_length(slice_from(text, len))) == 0;
			 len++)
			ascii += ascii == len && !IS_HIGHBIT_SET(text.data[len]);
		add_line(source, (Str){text.data, len}, ascii);
		text = slice_from(text, len + terminator);
	}
}

/*
 * The text from a position on, within the window.  It is empty after a
 * character that is not ASCII, since columns are not bytes there.
 */
static Str
text_at(const SourceText *source, Position position)
{
	const SourceLine *line;
	Str text;

	if (position.line >= source->lines.count)
		return STR("");
	line = &source->lines.items[position.line];
	if (position.column > line->ascii)
		return STR("");
	text = slice_from(source->text, line->start + position.column);
	text.len = Min(text.len, WINDOW_BYTES);
	return text;
}

static inline bool
is_word_byte(unsigned char c)
{
	return (unsigned) ((c | 0x20) - 'a') < 26 || (unsigned) (c - '0') < 10 ||
		   c == '_' || c == '$' || c == '#' || IS_HIGHBIT_SET(c);
}

static void
skip_any(Str *text, const char *characters)
{
	*text = slice_from(*text, slice_while(*text, characters).len);
}

/* Takes a word and the blanks after it.  One that may be cut off is empty. */
static Str
take_word(Str *text)
{
	Str word = {text->data, 0};

	while (word.len < text->len && is_word_byte(text->data[word.len]))
		word.len++;
	if (word.len == text->len)
		return NO_STR;
	*text = slice_from(*text, word.len);
	skip_any(text, BLANKS);
	return word;
}

/* Takes any modifiers, and the word after them. */
static Str
take_keyword(Str *text)
{
	Str word = take_word(text);

	while (any_word(word, str_equal, modifiers))
		word = take_word(text);
	return word;
}

/* The name in "class Cart" or "const Cart = class", if the line has either. */
static Str
class_on_line(Str text)
{
	Str variable = NO_STR;
	Str word;

	skip_any(&text, BLANKS);
	word = take_keyword(&text);
	if (any_word(word, str_equal, "const let var "))
	{
		variable = take_word(&text);
		skip_any(&text, "=" BLANKS);
		word = take_word(&text);
	}
	if (!str_equal(word, STR("class")))
		return NO_STR;
	word = take_word(&text);
	return word.len == 0 || str_equal(word, STR("extends")) ? variable : word;
}

/*
 * A constructor that begins its line is in the class that it is indented under.
 * One that follows the line's first brace is in the class of that line.
 */
static Str
class_of_constructor(const SourceText *source, Position position)
{
	const SourceLine *line = &source->lines.items[position.line];
	Str text = text_at(source, (Position){position.line, 0});
	size_t brace = slice_before(text, "{").len;

	if (brace < text.len &&
		brace + 1 + slice_while(slice_from(text, brace + 1), BLANKS).len ==
			(size_t) position.column)
		return class_on_line(text);
	skip_any(&text, BLANKS);
	if (line->parent == NOT_FOUND ||
		!str_equal(take_keyword(&text), STR("constructor")))
		return NO_STR;
	return class_on_line(text_at(source, (Position){(int32) line->parent, 0}));
}

/* The name of the function or constructor that begins there, if any. */
static Str
function_at(const SourceText *source, Position position)
{
	Str text = text_at(source, position);
	Str word = take_keyword(&text);

	if (str_equal(word, STR("constructor")) && str_starts_with(text, STR("(")))
		return class_of_constructor(source, position);
	if (!str_equal(word, STR("function")))
		return NO_STR;
	skip_any(&text, "*" BLANKS);
	return take_word(&text);
}

/* Whether "function" or "class" is the word before a position. */
static bool
follows_keyword(const SourceText *source, Position position)
{
	Str before = {source->text.data + source->lines.items[position.line].start,
				  position.column};

	return any_word(slice_less(before, before.len > 0), str_ends_with,
					"function function* class ");
}

/* The role of an identifier, given the text that follows it. */
static NameRole
role_before(Str text)
{
	/* A type or a property's value.  The colon of a condition has a space. */
	if (str_starts_with(text, STR(":")))
		return ROLE_DEFINITION;
	skip_any(&text, BLANKS);
	if (str_starts_with(text, STR("=")))
		return any_word(text, str_starts_with, "== => ") ? ROLE_NONE
														 : ROLE_DEFINITION;

	/* These may be a method, or the object whose method is assigned. */
	return any_word(text, str_starts_with, "( < . ") ? ROLE_TOKEN : ROLE_NONE;
}

void
consult_source(const SourceText *source, SourceMap *map, Mapping *mapping)
{
	Str function = function_at(source, mapping->original);
	Str text = text_at(source, mapping->original);
	Str rest = text;
	Str word = take_word(&rest);

	if (function.len > 0)
	{
		mapping->name = add_map_string(map, function);
		mapping->role = ROLE_FUNCTION;
	}
	else if (mapping->name != NO_STRING &&
			 str_equal(word, map->strings.keys.items[mapping->name - 1]))
	{
		mapping->role = follows_keyword(source, mapping->original)
							? ROLE_DEFINITION
							: role_before(slice_from(text, word.len));
		if (mapping->role == ROLE_NONE)
			mapping->name = NO_STRING;
	}
}
