/*
 * sentry/envelope.c
 *		Reads the profiles in a Sentry envelope.
 *
 * wire/envelope.h finds the items.  This parses their headers and reports their
 * faults.  The payloads of other types may be binary, and are never looked
 * into.
 */
#include "base/unwrap.h"
#include "formats/reader.h"
#include "json/cursor.h"
#include "wire/envelope.h"

typedef struct EnvelopeReader
{
	EnvelopeCursor cursor;
	EnvelopeItem item; /* the one being read */
	uint32 number;	   /* of that item, from 1; 0 is the envelope's header */
	size_t start;	   /* of its header */
} EnvelopeReader;

static void
check_for_cancel(void)
{
	CHECK_FOR_INTERRUPTS();
}

static void
name_item(void *arg)
{
	const EnvelopeReader *e = arg;

	if (e->number == 0)
		errcontext("header of the envelope");
	else
		errcontext("item %u of the envelope, at byte %zu", e->number, e->start);
}

#define item_fail(e, ...)                                                      \
	input_error(ERRCODE_INVALID_TEXT_REPRESENTATION, "envelope",               \
				psprintf("item %u", (e)->number), __VA_ARGS__)

static JsonCursor *
open_header(const EnvelopeReader *e, Str line)
{
	JsonCursor *c;

	require_utf8(line, line.data - e->cursor.data.data, "envelope");
	c = json_open(line, "envelope", "$");
	json_enter_object(c);
	return c;
}

static void
read_item_header(EnvelopeReader *e)
{
	JsonCursor *c = open_header(e, e->item.header);
	bool has_type = false;
	bool is_perfetto = false;

	while (json_next_key(c))
	{
		if (json_accept_null(c))
			continue;
		if (json_key_is(c, "type"))
		{
			has_type = true;
			e->item.is_profile = envelope_type_is_profile(json_read_string(c));
		}
		else if (json_key_is(c, "length"))
		{
			e->item.length = json_read_integer(c);
			if (e->item.length < 0)
				json_fail(c, "the length is negative");
		}
		else if (json_key_is(c, "content_type") && json_peek(c) == TOKEN_STRING)
			is_perfetto |= str_equal(json_read_string(c),
									 STR("application/x-perfetto-trace"));
		else
		{
			/* So many bytes of JSON come before a trace. */
			is_perfetto |= json_key_is(c, "meta_length");
			json_skip(c);
		}
	}
	json_close(c);
	if (e->item.is_profile && is_perfetto)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot read item %u of the envelope: it is Android's "
				   "Perfetto trace, not the sample format",
				   e->number),
			errhint("Convert the trace that follows its JSON with Perfetto's "
					"\"traceconv profile --perf\", which writes pprof."));
	if (!has_type)
		item_fail(e, "its header has no \"type\"");
}

static void
read_item(EnvelopeReader *e)
{
	EnvelopeCursor *cursor = &e->cursor;

	e->number++;
	e->start = cursor->position;
	e->item = (EnvelopeItem){.header = envelope_take_line(cursor),
							 .length = ENVELOPE_NO_LENGTH};
	read_item_header(e);
	switch (envelope_take_payload(cursor, &e->item))
	{
		case ENVELOPE_OK:
			break;
		case ENVELOPE_TOO_SHORT:
			item_fail(e, "its length is %lld, but only %zu bytes follow",
					  (long long) e->item.length,
					  cursor->data.len - cursor->position);
		case ENVELOPE_TOO_LONG:
			item_fail(
				e, "its length is %lld, but no line ends after so many bytes",
				(long long) e->item.length);
	}
}

void
read_envelope(Str data, Sink *sink, Notice *notice)
{
	EnvelopeReader e = {
		.cursor = {.data = data, .check_for_cancel = check_for_cancel}};
	ErrorContextCallback context = {error_context_stack, name_item, &e};
	uint32 profiles = 0;
	JsonCursor *header;

	error_context_stack = &context;
	envelope_has_more(&e.cursor);
	header = open_header(&e, envelope_take_line(&e.cursor));
	while (json_next_key(header))
	{
		if (json_key_is(header, "type"))
			json_fail(header, "only the header of an item has a type");
		json_skip(header);
	}
	json_close(header);

	while (envelope_has_more(&e.cursor))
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
