/*
 * detect.c
 *		The table of formats, and telling them apart by content.
 *
 * JSON is recognized first, by its opening characters, since nearly any bytes
 * can pass for protobuf.  Its top-level keys then name the format.  They come
 * in any order, but the search stops at the first that decides, and those that
 * do are the ones with the bulk of a document under them.
 */
#include "base/unwrap.h"
#include "formats/reader.h"
#include "json/cursor.h"

#define JSON_SPACE " \t\r\n"
#define SHOWN_BYTES 40

typedef struct Reader
{
	ProfileFormat format;
	Profile *(*read)(Str data);
	bool is_json; /* a single document */
} Reader;

static const Reader readers[] = {
	{FORMAT_SENTRY, read_sentry, true},
	{FORMAT_ENVELOPE, read_envelope, false},
	{FORMAT_CPUPROFILE, read_cpuprofile, true},
	{FORMAT_CHROME_TRACE, read_chrome_trace, true},
	{FORMAT_PERF, read_perf, false},
	{FORMAT_FOLDED, read_folded, false},
	{FORMAT_PPROF, read_pprof, false},
	{FORMAT_SPEEDSCOPE, read_speedscope, true},
	{FORMAT_JFR, read_jfr, false},
};

/*
 * No reader puts its own of these keys in a profile's metadata, so the text
 * form of a profile from any source is recognized as Sentry's.
 */
static const struct
{
	const char *key;
	ProfileFormat format;
} deciding_keys[] = {
	{"frames", FORMAT_SENTRY},
	{"stacks", FORMAT_SENTRY},
	{"sampled_profile", FORMAT_SENTRY}, /* Android's: the reader says so */
	{"$profile", FORMAT_SENTRY},
	{"nodes", FORMAT_CPUPROFILE},
	{"head", FORMAT_CPUPROFILE},
	{"timeDeltas", FORMAT_CPUPROFILE},
	{"traceEvents", FORMAT_CHROME_TRACE},
	{"profiles", FORMAT_SPEEDSCOPE},
	{"shared", FORMAT_SPEEDSCOPE},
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
static const Reader *
find_reader(const char *name)
{
	for (size_t i = 0; i < lengthof(readers); i++)
	{
		if (strcmp(name, format_name(readers[i].format)) == 0)
			return &readers[i];
	}
	unknown_option("format", str_of(name), list_formats());
}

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

/*
 * Whether the first line ends an object and the next begins one.  Within one
 * document, a comma would stand between them.
 */
static bool
has_object_per_line(Str text)
{
	const char *end;
	Str rest;

	if (!accept_character(&text, '{'))
		return false;
	end = memchr(text.data, '\n', text.len);
	if (end == NULL)
		return false;
	rest = (Str){end, text.data + text.len - end};
	while (*end == '\n' || *end == '\r' || *end == ' ' || *end == '\t')
		end--;
	return *end == '}' && accept_character(&rest, '{');
}

static ProfileFormat
format_of_key(Str key)
{
	for (size_t i = 0; i < lengthof(deciding_keys); i++)
	{
		if (str_equal(key, str_of(deciding_keys[i].key)))
			return deciding_keys[i].format;
	}
	return FORMAT_UNKNOWN;
}

/* Under "profile" is Sentry's, or V8's as Profiler.stop returns it. */
static ProfileFormat
format_under_profile(JsonCursor *c)
{
	if (json_peek(c) != TOKEN_OBJECT_START)
		return FORMAT_SENTRY;
	json_enter_object(c);
	while (json_next_key(c) && format_of_key(json_key(c)) != FORMAT_SENTRY)
	{
		if (format_of_key(json_key(c)) == FORMAT_CPUPROFILE)
			return FORMAT_CPUPROFILE;
		json_skip(c);
	}
	return FORMAT_SENTRY;
}

static ProfileFormat
detect_json(Str text)
{
	JsonCursor *c = json_open(text, "JSON", "$");
	bool is_envelope = false;

	if (json_peek(c) == TOKEN_ARRAY_START)
		return FORMAT_CHROME_TRACE;
	json_enter_object(c);
	while (json_next_key(c))
	{
		ProfileFormat format = json_key_is(c, "profile")
								   ? format_under_profile(c)
								   : format_of_key(json_key(c));

		if (format != FORMAT_UNKNOWN)
			return format;
		/* An envelope without items is known by its header alone. */
		is_envelope |= json_key_is(c, "sent_at") || json_key_is(c, "dsn");
		json_skip(c);
	}
	if (is_envelope || json_peek(c) != TOKEN_END)
		return FORMAT_ENVELOPE;
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("could not recognize the format of the profile"),
			errdetail("The input is JSON, but has none of the keys "
					  "\"profile\", \"nodes\", \"traceEvents\" and "
					  "\"profiles\"."));
}

static ProfileFormat
detect(Str data)
{
	if (skip_any(data, JSON_SPACE).len == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("could not recognize the format of the profile"),
				errdetail("The input is empty."));
	if (looks_like_json(data))
		return detect_json(data);
	if (looks_like_jfr(data))
		return FORMAT_JFR;
	if (looks_like_pprof(data))
		return FORMAT_PPROF;
	if (looks_like_perf(data))
		return FORMAT_PERF;
	if (looks_like_folded(data))
		return FORMAT_FOLDED;
	ereport(
		ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
		errmsg("could not recognize the format of the profile"),
		errdetail(
			"The input begins with \"%s\".",
			str_for_message((Str){data.data, Min(data.len, SHOWN_BYTES)})),
		errhint("Name the format to learn where the input departs from it: %s.",
				list_formats()));
}

Profile *
read_any_format(Str data, const char *format)
{
	const Reader *reader = format ? find_reader(format) : NULL;

	data = unwrap_input(data, format ? format : "profile");
	if (reader == NULL)
		reader = find_reader(format_name(detect(data)));
	if (reader->is_json && has_object_per_line(data))
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid %s input: it has several documents, one to a "
					   "line",
					   format_name(reader->format)),
				errhint("Parse each line by itself."));

	if (reader->is_json)
		require_utf8(data, 0, format_name(reader->format));
	return reader->read(data);
}
