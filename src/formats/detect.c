/*
 * detect.c
 *		Tells formats apart by their content.
 *
 * Signatures are tried first, then JSON, and then the formats that can only be
 * guessed: nearly any bytes can pass for protobuf, and any line that ends in a
 * number for a folded stack.  A guess needs good evidence.  Otherwise an
 * unrelated file would get a misleading error about being a damaged profile.
 */
#include "formats/detect.h"

#include "base/protobuf.h"
#include "formats/detect_json.h"
#include "formats/foreign.h"
#include "formats/lines.h"
#include "formats/pprof/schema.h"
#include "formats/reader.h"

#include "mb/pg_wchar.h"

#define JSON_SPACE " \t\r\n"
#define SHOWN_BYTES 40
#define ESCAPE '\x1b' /* begins a terminal's colours */

/* How much of a file is enough to judge it by. */
#define BYTES_TO_JUDGE 1024
#define FIELDS_TO_JUDGE 4
#define LINES_TO_JUDGE 50

/* A run of this many hex digits is unlikely to be a word or a year. */
#define ADDRESS_DIGITS 6

static Str
skip_any(Str text, const char *characters)
{
	while (text.len > 0 && text.data[0] != '\0' &&
		   strchr(characters, text.data[0]))
	{
		CHECK_FOR_INTERRUPTS();
		text.data++;
		text.len--;
	}
	return text;
}

/* Moves past white space and this character, if that is what comes next. */
static bool
accept_character(Str *text, char character)
{
	*text = skip_any(*text, JSON_SPACE);
	if (text->len == 0 || text->data[0] != character)
		return false;
	text->data++;
	text->len--;
	return true;
}

/*
 * A bracket alone does not decide: folded stacks may begin with "{main}",
 * "[unknown]" or "[];", and perf's lines with "[ET_NET 0]".
 */
static bool
looks_like_json(Str text)
{
	bool array = accept_character(&text, '[');
	bool object = accept_character(&text, '{');

	if (!array && !object)
		return false;
	if (object && accept_character(&text, '"'))
		return true;
	if (object && array)
		return accept_character(&text, '}');
	accept_character(&text, object ? '}' : ']');
	text = skip_any(text, " \t\r");
	return text.len == 0 || text.data[0] == '\n';
}

/* Within one document, a comma would stand between the two. */
bool
has_object_per_line(Str text)
{
	Lines lines = lines_open(text, FORMAT_UNKNOWN);

	return lines_next(&lines) && str_ends_with(lines.line, STR("}")) &&
		   accept_character(&lines.line, '{') &&
		   accept_character(&lines.rest, '{');
}

/*
 * Text may have an invalid byte or a few control characters, but rarely both.
 */
static bool
is_binary(Str data)
{
	Str head = {data.data, Min(data.len, BYTES_TO_JUDGE)};
	size_t valid = str_valid_length(head);
	int controls = 0;

	for (size_t i = 0; i < head.len; i++)
		controls += (uint8) head.data[i] < ' ' && !is_blank(head.data[i]) &&
					head.data[i] != '\n' && head.data[i] != ESCAPE;
	return controls > 1 &&
		   (head.len == data.len ? valid < head.len
								 : valid + MAX_MULTIBYTE_CHAR_LEN < head.len);
}

/*
 * True if the first few fields are all pprof's, even if the file is cut among
 * them; or if the whole file is protobuf and has a string table.
 */
static bool
is_likely_pprof(Str data)
{
	BinaryFile file = {format_name(FORMAT_PPROF), data};
	Span message = span_of(&file);
	bool all_known = true;
	bool has_message = false;
	bool has_string = false;
	ProtobufField field;

	for (size_t fields = 0; span_left(message) > 0; fields++)
	{
		bool is_whole = protobuf_try_field(&message, &field) == NULL;

		CHECK_FOR_INTERRUPTS();
		all_known &=
			field.number > 0 && field.number <= PPROF_DOC_URL &&
			(field.wire_type == WIRE_VARINT || field.wire_type == WIRE_BYTES);
		if (!is_whole)
			return all_known && has_message;
		has_message |= field.wire_type == WIRE_BYTES;
		has_string |= field.number == PPROF_STRING;
		if (all_known && fields + 1 >= FIELDS_TO_JUDGE)
			return true;
	}
	return all_known || has_string;
}

/* Whether a line begins with an address, or has a time such as "81.500:". */
static bool
has_address_or_time(Str line)
{
	Str word = skip_any(line, " \t");
	Str after = skip_any(word, "0123456789abcdef");
	size_t digits = word.len - after.len;

	/* A paste may have lost the indentation. */
	if (digits >= (word.len < line.len ? 1 : ADDRESS_DIGITS) &&
		(after.len == 0 || is_blank(after.data[0])))
		return true;
	for (size_t i = 1; i < Min(line.len, BYTES_TO_JUDGE); i++)
	{
		if (line.data[i] == '.' && i + 1 < line.len &&
			line.data[i + 1] != ':' &&
			str_starts_with(skip_any((Str){line.data + i + 1, line.len - i - 1},
									 "0123456789"),
							STR(":")))
			return true;
	}
	return false;
}

/*
 * A line such as "Please note:" also parses as a command and an event.  So
 * without any address or time, every line must have a colon.
 */
static bool
is_likely_perf(Str text)
{
	Lines lines = lines_open(text, FORMAT_PERF);
	bool all_have_events = true;

	for (int judged = 0; judged < LINES_TO_JUDGE && lines_next(&lines);)
	{
		if (lines.line.data[0] == '#')
			continue;
		if (has_address_or_time(lines.line))
			return true;
		all_have_events &= memchr(lines.line.data, ':', lines.line.len) != NULL;
		judged++;
	}
	return all_have_events;
}

/*
 * True if most lines end in a number, or if an early one that does has a ";".
 */
static bool
is_likely_folded(Str text)
{
	Lines lines = lines_open(text, FORMAT_FOLDED);
	int lead = 0;

	for (int judged = 0; judged < LINES_TO_JUDGE && lines_next(&lines);)
	{
		Str line = lines.line;

		if (line.data[0] == '#')
			continue;
		while (line.len > 0 && !is_blank(line.data[line.len - 1]))
			line.len--;
		if (skip_any((Str){line.data + line.len, lines.line.len - line.len},
					 "0123456789.,eE+-")
				.len > 0)
			lead--;
		else if (memchr(line.data, ';', line.len))
			return true;
		else
			lead++;
		judged++;
	}
	return lead >= 0;
}

ProfileFormat
detect_format(Str data)
{
	const Foreign *foreign = find_foreign_file(data);

	if (foreign)
		refuse_foreign(foreign);
	if (looks_like_jfr(data))
		return FORMAT_JFR;

	/*
	 * This comes before JSON, since a protobuf tag and length can be the bytes
	 * of a newline and "{".
	 */
	if (looks_like_otlp(data))
		return FORMAT_OTLP;
	if (looks_like_json(data))
		return detect_json(data);
	if (looks_like_pprof(data) && is_likely_pprof(data))
		return FORMAT_PPROF;

	/* perf's reader has its own advice for a perf.data file. */
	if (is_perf_data(data))
		return FORMAT_PERF;
	if (is_binary(data))
		return FORMAT_UNKNOWN;
	if ((looks_like_perf(data) && is_likely_perf(data)) ||
		looks_like_perf_columns(data))
		return FORMAT_PERF;
	if (looks_like_folded(data) && is_likely_folded(data))
		return FORMAT_FOLDED;
	return FORMAT_UNKNOWN;
}

void
refuse_unrecognized(Str data, const char *formats)
{
	const char *advice = "";

	if (skip_any(data, JSON_SPACE).len == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("could not recognize the format of the profile"),
				errdetail("The input is empty."));
	if (data.len >= 4 && data.data[0] && !data.data[1] && data.data[2] &&
		!data.data[3])
		advice =
			"If it is UTF-16 without a byte-order mark, convert it to UTF-8. ";
	else if (is_binary(data))
		advice =
			"If it is the body of a request, it may be compressed with "
			"brotli, which has no signature: undo that with \"brotli -d\". ";
	ereport(
		ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
		errmsg("could not recognize the format of the profile"),
		errdetail(
			"The input begins with \"%s\".",
			str_for_message((Str){data.data, Min(data.len, SHOWN_BYTES)})),
		errhint(
			"%sName the format to learn where the input departs from it: %s.",
			advice, formats));
}
