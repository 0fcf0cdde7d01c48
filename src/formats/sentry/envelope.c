/*
 * sentry/envelope.c
 *		Reads the profiles in a Sentry envelope.
 *
 * An envelope is a header line, then items: a header line and a payload.  The
 * payload has the length that its header states, or else is one line.  Those
 * of other types may be binary, and are never looked into.
 */
#include "base/unwrap.h"
#include "formats/reader.h"
#include "json/cursor.h"

#define NO_LENGTH (-1)

typedef struct Item
{
	uint32 number; /* from 1; 0 is the envelope's own header */
	size_t start;  /* of its header */
	bool is_profile;
	bool is_perfetto;
	int64 length;
	Str payload;
} Item;

typedef struct Envelope
{
	Str data;
	size_t position;
	Item item; /* the one being read */
} Envelope;

static void
name_item(void *arg)
{
	const Item *item = &((const Envelope *) arg)->item;

	if (item->number == 0)
		errcontext("header of the envelope");
	else
		errcontext("item %u of the envelope, at byte %zu", item->number,
				   item->start);
}

#define item_fail(e, ...)                                                      \
	input_error(ERRCODE_INVALID_TEXT_REPRESENTATION, "envelope",               \
				psprintf("item %u", (e)->item.number), __VA_ARGS__)

/* The first position from this one that is not blank within its line. */
static size_t
skip_blanks(Str data, size_t position)
{
	while (position < data.len &&
		   (data.data[position] == ' ' || data.data[position] == '\t' ||
			data.data[position] == '\r'))
		position++;
	return position;
}

static bool
is_end_of_line(Str data, size_t position)
{
	position = skip_blanks(data, position);
	return position == data.len || data.data[position] == '\n';
}

/* Moves past a line, and returns it without its "\n". */
static Str
read_line(Envelope *e)
{
	Str line = {e->data.data + e->position, e->data.len - e->position};
	const char *end = memchr(line.data, '\n', line.len);

	if (end)
		line.len = end - line.data;
	e->position += line.len + (end != NULL);
	return line;
}

/* Moves past blank lines, and tells whether anything follows them. */
static bool
has_more(Envelope *e)
{
	while (e->position < e->data.len && is_end_of_line(e->data, e->position))
	{
		CHECK_FOR_INTERRUPTS();
		read_line(e);
	}
	return e->position < e->data.len;
}

static JsonCursor *
open_header(const Envelope *e, Str line)
{
	JsonCursor *c;

	require_utf8(line, line.data - e->data.data, "envelope");
	c = json_open(line, "envelope", "$");
	json_enter_object(c);
	return c;
}

static void
read_item_header(Envelope *e, Str line)
{
	JsonCursor *c = open_header(e, line);
	bool has_type = false;

	while (json_next_key(c))
	{
		if (json_accept_null(c))
			continue;
		if (json_key_is(c, "type"))
		{
			Str type = json_read_string(c);

			has_type = true;
			e->item.is_profile = str_equal(type, STR("profile")) ||
								 str_equal(type, STR("profile_chunk"));
		}
		else if (json_key_is(c, "length"))
		{
			e->item.length = json_read_integer(c);
			if (e->item.length < 0)
				json_fail(c, "the length is negative");
		}
		else if (json_key_is(c, "content_type") && json_peek(c) == TOKEN_STRING)
			e->item.is_perfetto |= str_equal(
				json_read_string(c), STR("application/x-perfetto-trace"));
		else
		{
			/* So many bytes of JSON come before a trace. */
			e->item.is_perfetto |= json_key_is(c, "meta_length");
			json_skip(c);
		}
	}
	json_close(c);
	if (e->item.is_profile && e->item.is_perfetto)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot read item %u of the envelope: it is Android's "
				   "Perfetto trace, not the sample format",
				   e->item.number),
			errhint("Convert the trace that follows its JSON with Perfetto's "
					"\"traceconv profile --perf\", which writes pprof."));
	if (!has_type)
		item_fail(e, "its header has no \"type\"");
}

/*
 * Where a payload of the stated length ends.  No SDK ends a header with CRLF:
 * that shows a file converted afterwards, whose lengths count each as one byte.
 */
static size_t
payload_end(const Envelope *e, bool converted)
{
	Str data = e->data;
	size_t length = e->item.length;
	size_t end = e->position;

	if (length > data.len - end)
		item_fail(e, "its length is %zu, but only %zu bytes follow", length,
				  data.len - end);
	if (converted)
	{
		for (size_t i = 0; i < length && end < data.len; i++)
		{
			Str rest = {data.data + end, data.len - end};

			CHECK_FOR_INTERRUPTS();
			end += str_starts_with(rest, STR("\r\n")) ? 2 : 1;
		}
		if (is_end_of_line(data, end))
			return end;
	}
	end = e->position + length;
	if (!is_end_of_line(data, end))
		item_fail(e, "its length is %zu, but no line ends after so many bytes",
				  length);
	return end;
}

static void
read_item(Envelope *e)
{
	Str header;

	e->item = (Item){.number = e->item.number + 1,
					 .start = e->position,
					 .length = NO_LENGTH};
	header = read_line(e);
	read_item_header(e, header);
	if (e->item.length != NO_LENGTH)
	{
		size_t end = payload_end(e, str_ends_with(header, STR("\r")));

		e->item.payload = (Str){e->data.data + e->position, end - e->position};
		e->position = end;
		return;
	}
	/* A profile is never empty, so a blank line here is not its payload. */
	if (e->item.is_profile)
		has_more(e);
	e->item.payload = read_line(e);
}

void
read_envelope(Str data, Sink *sink, Notice *notice)
{
	Envelope e = {.data = data};
	ErrorContextCallback context = {error_context_stack, name_item, &e};
	uint32 profiles = 0;
	JsonCursor *header;

	error_context_stack = &context;
	has_more(&e);
	header = open_header(&e, read_line(&e));
	while (json_next_key(header))
	{
		if (json_key_is(header, "type"))
			json_fail(header, "only the header of an item has a type");
		json_skip(header);
	}
	json_close(header);

	while (has_more(&e))
	{
		Profile *p;

		read_item(&e);
		if (!e.item.is_profile)
			continue;
		require_utf8(e.item.payload, e.item.payload.data - data.data,
					 "envelope");
		sink_begin_profile(sink);
		p = read_sentry(e.item.payload);
		p->format = FORMAT_ENVELOPE;
		sink_end_profile(sink, p, NO_STR, ++profiles);
	}
	error_context_stack = context.previous;
}
