/*
 * envelope.c
 *		Splits a Sentry envelope into headers and payloads.
 */
#include "wire/envelope.h"

#define STEPS_BETWEEN_CHECKS 65536

static inline void
allow_cancel(const EnvelopeCursor *cursor, size_t step)
{
	if (step % STEPS_BETWEEN_CHECKS == 0 && cursor->check_for_cancel)
		cursor->check_for_cancel();
}

/* Whether only blanks lie between this position and the end of its line. */
static bool
is_end_of_line(const EnvelopeCursor *cursor, size_t position)
{
	for (; position < cursor->data.len; position++)
	{
		char c = cursor->data.data[position];

		allow_cancel(cursor, position);
		if (c != ' ' && c != '\t' && c != '\r')
			return c == '\n';
	}
	return true;
}

bool
envelope_has_more(EnvelopeCursor *cursor)
{
	while (cursor->position < cursor->data.len &&
		   is_end_of_line(cursor, cursor->position))
		envelope_take_line(cursor);
	return cursor->position < cursor->data.len;
}

Str
envelope_take_line(EnvelopeCursor *cursor)
{
	Str line = {cursor->data.data + cursor->position,
				cursor->data.len - cursor->position};
	const char *end = memchr(line.data, '\n', line.len);

	if (end)
		line.len = end - line.data;
	cursor->position += line.len + (end != NULL);
	return line;
}

/* Where a payload of this length ends, if each CRLF counts as one byte. */
static size_t
converted_end(const EnvelopeCursor *cursor, size_t length)
{
	Str data = cursor->data;
	size_t end = cursor->position;

	for (size_t i = 0; i < length && end < data.len; i++)
	{
		Str rest = {data.data + end, data.len - end};

		allow_cancel(cursor, i);
		end += str_starts_with(rest, STR("\r\n")) ? 2 : 1;
	}
	return end;
}

EnvelopeFault
envelope_take_payload(EnvelopeCursor *cursor, EnvelopeItem *item)
{
	size_t start = cursor->position;
	size_t end;

	if (item->length == ENVELOPE_NO_LENGTH)
	{
		/* A profile is never empty, so a blank line here is not its payload. */
		if (item->is_profile)
			envelope_has_more(cursor);
		item->payload = envelope_take_line(cursor);
		return ENVELOPE_OK;
	}
	if ((uint64) item->length > cursor->data.len - start)
		return ENVELOPE_TOO_SHORT;
	end = start + item->length;

	/*
	 * No SDK ends a header with CRLF.  One that does shows that the line ends
	 * were converted after the lengths had been written.
	 */
	if (str_ends_with(item->header, STR("\r")))
	{
		size_t converted = converted_end(cursor, item->length);

		if (is_end_of_line(cursor, converted))
			end = converted;
	}
	if (!is_end_of_line(cursor, end))
		return ENVELOPE_TOO_LONG;
	item->payload = (Str){cursor->data.data + start, end - start};
	cursor->position = end;
	return ENVELOPE_OK;
}

bool
envelope_type_is_profile(Str type)
{
	return str_equal(type, STR("profile")) ||
		   str_equal(type, STR("profile_chunk"));
}
