/*
 * any.c
 *		The table of formats, and reading a file of any of them.
 */
#include "base/unwrap.h"
#include "formats/detect.h"
#include "formats/foreign.h"
#include "formats/lines.h"
#include "formats/reader.h"

typedef enum Syntax
{
	SYNTAX_JSON, /* a single document */
	SYNTAX_ENVELOPE,
	SYNTAX_LINES,
	SYNTAX_BINARY,
} Syntax;

static const int64 small_file_limits[] = {
	[SYNTAX_JSON] = SMALL_FILE_JSON_BYTES,
	[SYNTAX_ENVELOPE] = SMALL_FILE_JSON_BYTES,
	[SYNTAX_LINES] = SMALL_FILE_LINES_BYTES,
	[SYNTAX_BINARY] = SMALL_FILE_BINARY_BYTES,
};

/* A format has either one profile in each file, or any number. */
typedef struct FormatReader
{
	ProfileFormat format;
	Syntax syntax;
	Profile *(*read_one)(Str data, Notice *notice);
	void (*read_each)(Str data, Sink *sink, Notice *notice);
} FormatReader;

/* This reader never skips or repairs anything, so it adds no notice. */
static Profile *
read_sentry_file(Str text, Notice *notice)
{
	return read_sentry(text);
}

static const FormatReader readers[] = {
	{FORMAT_SENTRY, SYNTAX_JSON, read_sentry_file},
	{FORMAT_ENVELOPE, SYNTAX_ENVELOPE, .read_each = read_envelope},
	{FORMAT_CPUPROFILE, SYNTAX_JSON, read_cpuprofile},
	{FORMAT_CHROME_TRACE, SYNTAX_JSON, read_chrome_trace},
	{FORMAT_PERF, SYNTAX_LINES, read_perf},
	{FORMAT_FOLDED, SYNTAX_LINES, read_folded},
	{FORMAT_PPROF, SYNTAX_BINARY, read_pprof},
	{FORMAT_SPEEDSCOPE, SYNTAX_JSON, read_speedscope},
	{FORMAT_JFR, SYNTAX_BINARY, read_jfr},
	{FORMAT_OTLP, SYNTAX_BINARY, .read_each = read_otlp},
	{FORMAT_FIREFOX, SYNTAX_JSON, read_firefox},
};

static char *
list_formats(void)
{
	StringInfoData list;

	initStringInfo(&list);
	for (size_t i = 0; i < lengthof(readers); i++)
		appendStringInfo(&list, "%s\"%s\"", i > 0 ? ", " : "",
						 format_name(readers[i].format));
	return list.data;
}

/* The reader of the format of this name.  "mixed", for one, has none. */
static const FormatReader *
find_reader(const char *name)
{
	for (size_t i = 0; i < lengthof(readers); i++)
	{
		if (strcmp(name, format_name(readers[i].format)) == 0)
			return &readers[i];
	}
	unknown_option("format", str_of(name), list_formats());
}

static const FormatReader *
detect_reader(Str data)
{
	ProfileFormat format = detect_format(data);

	if (format == FORMAT_UNKNOWN)
		refuse_unrecognized(data, list_formats());
	return find_reader(format_name(format));
}

/* Unwraps a file, and finds its reader. */
static const FormatReader *
open_file(Str *data, const char *format)
{
	const FormatReader *reader = format ? find_reader(format) : NULL;

	*data = unwrap_input(*data, format ? format : "profile");
	if (reader == NULL)
		reader = detect_reader(*data);
	check_unwrapped_size(data->len, small_file_limits[reader->syntax]);
	return reader;
}

/* The offset is the document's in its file. */
static Profile *
read_one(const FormatReader *reader, Str data, size_t offset, Notice *notice)
{
	if (reader->syntax == SYNTAX_JSON)
		require_utf8(data, offset, format_name(reader->format));
	if (reader->format == FORMAT_PPROF)
		refuse_joined_pprof(data);
	return reader->read_one(data, notice);
}

static Profile *
read_joined(const FormatReader *reader, Str data, Notice *notice)
{
	Sink *sink = sink_that_joins();
	Profile *p;

	reader->read_each(data, sink, notice);
	p = sink_joined(sink);

	/*
	 * An envelope without a profile is normal: most carry other kinds of item.
	 */
	if (p == NULL && reader->format != FORMAT_ENVELOPE)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("invalid %s input: it holds no profile",
					   format_name(reader->format)));
	return p;
}

Profile *
read_any_format(Str data, const char *format)
{
	const FormatReader *reader = open_file(&data, format);
	Notice *notice = notice_begin();
	Profile *p;

	if (reader->syntax == SYNTAX_JSON && has_object_per_line(data))
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid %s input: it has several documents, one to a "
					   "line",
					   format_name(reader->format)),
				errhint("Use profile_parse_all() to get a row for each."));
	p = reader->read_one ? read_one(reader, data, 0, notice)
						 : read_joined(reader, data, notice);
	notice_send(notice, reader->format);
	return p;
}

static void
name_line(void *arg)
{
	errcontext("%s of the file", lines_place(arg));
}

/* Without a reader, each line may be of another format. */
static void
read_json_lines(Str text, const FormatReader *named, Sink *sink, Notice *notice)
{
	Lines lines = lines_open(text, FORMAT_UNKNOWN);
	ErrorContextCallback context = {error_context_stack, name_line, &lines};

	error_context_stack = &context;
	while (lines_next(&lines))
	{
		const FormatReader *reader;

		sink_begin_profile(sink);
		reader = named ? named : detect_reader(lines.line);
		if (reader->syntax != SYNTAX_JSON)
			ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
					errmsg("expected a profile in JSON on each line"));
		sink_end_profile(
			sink,
			read_one(reader, lines.line, lines.line.data - text.data, notice),
			NO_STR, lines.number);
	}
	error_context_stack = context.previous;
}

void
read_each_profile(Str data, const char *format, Sink *sink)
{
	const FormatReader *reader = open_file(&data, format);
	Notice *notice = notice_begin();

	if (reader->read_each)
		reader->read_each(data, sink, notice);
	else if (reader->syntax == SYNTAX_JSON && has_object_per_line(data))
		read_json_lines(data, format ? reader : NULL, sink, notice);
	else
	{
		sink_begin_profile(sink);
		sink_end_profile(sink, read_one(reader, data, 0, notice), NO_STR, 1);
	}
	notice_send(notice, reader->format);
}
