/*
 * detect_json.c
 *		Tells the JSON formats apart by the keys at a document's top.
 *
 * Keys come in any order.  The search stops at the first key that identifies a
 * format.  Those are the keys that hold the bulk of a document, so little has
 * to be skipped.  But keys such as "nodes" and "frames" occur in much other
 * JSON.  So a key counts only if its value begins as in that format, or if the
 * format's companion key is there too.
 */
#include "formats/detect_json.h"

#include "base/unwrap.h"
#include "formats/foreign.h"
#include "json/cursor.h"

typedef struct Sign
{
	ProfileFormat format;
	JsonToken value;
	const char *key;
	const char *markers[4]; /* any one of which decides */
	const char *companion;	/* or else this other key does */
} Sign;

#define ARRAY TOKEN_ARRAY_START
#define OBJECT TOKEN_OBJECT_START
#define ANY_VALUE ""
#define V8_MARKERS                                                             \
	{                                                                          \
		"\"callFrame\"", "\"functionName\"", "\"hitCount\"", "\"children\""    \
	}

static const Sign signs[] = {
	{FORMAT_SENTRY, OBJECT, "$profile", {ANY_VALUE}},
	{FORMAT_SENTRY, ARRAY, "frames", {"\"function\""}, "samples"},
	{FORMAT_SENTRY, ARRAY, "stacks", {NULL}, "samples"},
	{FORMAT_SENTRY, ARRAY, "stacks", {NULL}, "frames"},

	/* Android's and the oldest of Sentry's, which the reader names */
	{FORMAT_SENTRY, TOKEN_STRING, "sampled_profile", {ANY_VALUE}},
	{FORMAT_SENTRY, TOKEN_STRING, "profile", {NULL}, "platform"},
	{FORMAT_SENTRY, OBJECT, "profile", {NULL}, "platform"},

	{FORMAT_CPUPROFILE, ARRAY, "nodes", V8_MARKERS, "samples"},
	{FORMAT_CPUPROFILE, ARRAY, "nodes", {NULL}, "startTime"},
	{FORMAT_CPUPROFILE, OBJECT, "head", V8_MARKERS, "samples"},
	{FORMAT_CPUPROFILE, ARRAY, "timeDeltas", {ANY_VALUE}},
	{FORMAT_CHROME_TRACE, ARRAY, "traceEvents", {ANY_VALUE}},
	{FORMAT_SPEEDSCOPE,
	 ARRAY,
	 "profiles",
	 {"\"sampled\"", "\"evented\""},
	 "shared"},
	{FORMAT_SPEEDSCOPE, OBJECT, "shared", {"\"frames\""}, "profiles"},
	{FORMAT_FIREFOX, ARRAY, "libs", {"\"breakpadId\""}},
	{FORMAT_FIREFOX,
	 OBJECT,
	 "meta",
	 {"\"preprocessedProfileVersion\"", "\"markerSchema\"", "\"stackwalk\""}},
	{FORMAT_FIREFOX,
	 ARRAY,
	 "threads",
	 {"\"processType\"", "\"frameTable\"", "\"stackTable\""},
	 "libs"},
};

/* The evidence from the keys that did not identify a format by themselves. */
typedef struct KeyEvidence
{
	uint64 keys;
	bool has_key[lengthof(signs)];
	bool has_companion[lengthof(signs)];
	ProfileFormat marked; /* by the first marker */
	const Foreign *foreign;

	bool has_envelope_key;
	bool is_whole_envelope; /* one without items has its header alone */
	bool has_type;
} KeyEvidence;

static bool
has_marker(const Sign *sign, Str value)
{
	for (size_t i = 0; i < lengthof(sign->markers) && sign->markers[i]; i++)
	{
		if (has_marker_near_start(value, sign->markers[i]))
			return true;
	}
	return false;
}

static void
note_key(KeyEvidence *e, const JsonCursor *c, Str value)
{
	Str key = json_key(c);
	bool is_sender = json_key_is(c, "sent_at") || json_key_is(c, "dsn");

	e->keys++;
	for (size_t i = 0; i < lengthof(signs); i++)
	{
		const Sign *sign = &signs[i];

		if (sign->companion && str_equal(key, str_of(sign->companion)))
			e->has_companion[i] = true;
		if (json_peek(c) != sign->value || !str_equal(key, str_of(sign->key)))
			continue;
		e->has_key[i] = true;

		/* An empty profile has no marker to show. */
		e->has_companion[i] |=
			sign->companion && str_starts_with(value, STR("[]"));
		if (e->marked == FORMAT_UNKNOWN && has_marker(sign, value))
			e->marked = sign->format;
	}
	if (e->foreign == NULL)
		e->foreign = find_foreign_json(key, value);
	e->is_whole_envelope |= is_sender;
	e->has_envelope_key |= is_sender || json_key_is(c, "event_id") ||
						   json_key_is(c, "sdk") || json_key_is(c, "trace");
	e->has_type |= json_key_is(c, "type");
}

/*
 * Under "profile" is Sentry's, or V8's as Profiler.stop returns it, or
 * Firefox's as its DevTools once saved it.  If it is none of them, the cursor
 * has moved past it.
 */
static ProfileFormat
format_under_profile(JsonCursor *c)
{
	ProfileFormat likely = FORMAT_UNKNOWN;

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "frames") || json_key_is(c, "stacks"))
			return FORMAT_SENTRY;
		if (json_key_is(c, "nodes") || json_key_is(c, "head") ||
			json_key_is(c, "timeDeltas"))
			return FORMAT_CPUPROFILE;
		if (json_key_is(c, "samples") && json_peek(c) == ARRAY)
			likely = FORMAT_SENTRY;
		else if (json_key_is(c, "libs"))
			likely = FORMAT_FIREFOX;
		json_skip(c);
	}
	return likely;
}

/* Whether the cursor stands at the header of an item that SDKs send. */
static bool
is_at_envelope_item(JsonCursor *c)
{
	static const char *const types[] = {
		"profile", "profile_chunk", "transaction",	 "span",	 "event",
		"session", "sessions",		"client_report", "check_in", "attachment"};

	if (json_peek(c) != OBJECT)
		return false;
	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "type") && json_peek(c) == TOKEN_STRING)
		{
			Str type = json_read_string(c);

			for (size_t i = 0; i < lengthof(types); i++)
			{
				if (str_equal(type, str_of(types[i])))
					return true;
			}
			return false;
		}
		json_skip(c);
	}
	return false;
}

/*
 * Many JSON Lines files have a "type" on each line, and would pass for an
 * envelope without profiles.  But the first line of an envelope has no "type".
 */
static bool
is_envelope(const KeyEvidence *e, JsonCursor *c)
{
	if (e->has_type)
		return false;
	if (json_peek(c) == TOKEN_END)
		return e->is_whole_envelope;
	return e->keys == 0 || e->has_envelope_key || is_at_envelope_item(c);
}

static void __attribute__((noreturn)) refuse_json(const char *detail)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
		errmsg("could not recognize the format of the profile"),
		errdetail("%s", detail),
		errhint("Name the format to learn where the input departs from it."));
}

/*
 * Decides from the evidence, when no single key of the document was decisive.
 */
static ProfileFormat
weigh_evidence(const KeyEvidence *e, JsonCursor *c)
{
	if (e->marked != FORMAT_UNKNOWN)
		return e->marked;
	if (e->foreign)
		refuse_foreign(e->foreign);
	for (size_t i = 0; i < lengthof(signs); i++)
	{
		bool is_alone = e->keys == 1 && signs[i].value == ARRAY;

		if (e->has_key[i] && (e->has_companion[i] || is_alone))
			return signs[i].format;
	}
	if (is_envelope(e, c))
		return FORMAT_ENVELOPE;
	refuse_json(json_peek(c) == TOKEN_END
					? "The input is JSON, but its keys are not those of a "
					  "format that is read."
					: "The input is lines of JSON, but the first is neither a "
					  "profile nor the header of an envelope.");
}

ProfileFormat
detect_json(Str text)
{
	JsonCursor *c = json_open(text, "JSON", "$");
	const char *end = text.data + text.len;
	KeyEvidence e = {.marked = FORMAT_UNKNOWN};

	if (json_peek(c) == ARRAY)
	{
		json_enter_array(c);
		if (slice_contains(text, STR("\"ph\"")) || json_trails_off(c) ||
			!json_next_element(c))
			return FORMAT_CHROME_TRACE;
		require_utf8(text, 0, format_name(FORMAT_CHROME_TRACE));
		refuse_json("The input is a JSON array, but not of trace events.");
	}
	json_enter_object(c);
	while (json_next_key(c))
	{
		Str rest = {json_position(c), end - json_position(c)};
		ProfileFormat before = e.marked;

		note_key(&e, c, rest);

		/*
		 * A Sentry document may have any other keys, and the text form writes
		 * those first.  So keep searching if Sentry's own keys may still
		 * follow.
		 */
		if (e.marked != before && (e.marked == FORMAT_SENTRY ||
								   !slice_contains(rest, STR("\"stacks\""))))
			return e.marked;
		if (json_key_is(c, "profile") && json_peek(c) == OBJECT)
		{
			ProfileFormat format = format_under_profile(c);

			if (format != FORMAT_UNKNOWN)
				return format;
		}
		else
			json_skip(c);
	}
	return weigh_evidence(&e, c);
}
