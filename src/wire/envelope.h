/*
 * envelope.h
 *		Splits a Sentry envelope into headers and payloads.
 *
 * An envelope is a header line, then items: a header line and a payload.  The
 * payload has the length that its header states, or else is one line.  It may
 * be binary.  Headers are JSON, which the caller parses:
 *
 *		envelope_has_more(&cursor);
 *		... the envelope's header is envelope_take_line(&cursor) ...
 *		while (envelope_has_more(&cursor))
 *		{
 *			EnvelopeItem item = {.header = envelope_take_line(&cursor)};
 *
 *			... set item.is_profile and item.length from item.header ...
 *			fault = envelope_take_payload(&cursor, &item);
 *		}
 */
#ifndef PROFILE_WIRE_ENVELOPE_H
#define PROFILE_WIRE_ENVELOPE_H

#include "wire/str.h"

#define ENVELOPE_NO_LENGTH (-1)

typedef struct EnvelopeCursor
{
	Str data;
	size_t position;

	/* Unless NULL, this is called regularly in long loops.  It may longjmp. */
	void (*check_for_cancel)(void);
} EnvelopeCursor;

typedef struct EnvelopeItem
{
	Str header;
	bool is_profile;
	int64 length; /* as the header states it, or ENVELOPE_NO_LENGTH */
	Str payload;
} EnvelopeItem;

typedef enum EnvelopeFault
{
	ENVELOPE_OK,
	ENVELOPE_TOO_SHORT, /* fewer bytes follow than the length states */
	ENVELOPE_TOO_LONG	/* no line ends after that many bytes */
} EnvelopeFault;

/* Moves past blank lines, and tells whether anything follows them. */
extern bool envelope_has_more(EnvelopeCursor *cursor);

/* Moves past a line, and returns it without its "\n". */
extern Str envelope_take_line(EnvelopeCursor *cursor);

/* Sets the item's payload.  After a fault, the cursor is still at its start. */
extern EnvelopeFault envelope_take_payload(EnvelopeCursor *cursor,
										   EnvelopeItem *item);

/* Whether an item with this "type" holds a profile. */
extern bool envelope_type_is_profile(Str type);

#endif
