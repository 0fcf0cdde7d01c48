/*
 * sentry.c
 *		Sentry's POST /api/ID/envelope/.
 *
 * An envelope is a line of JSON, then items: a line of JSON and a payload,
 * which has the length stated there or else is a line.  Profiles are handed on
 * unread.  Items that are neither profiles nor spans, such as errors, are only
 * counted.
 */
#include "pgprofile/serve/protocols/protocol.h"

#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/protocols/sentry_spans.h"

/*
 * This bounds jansson's memory, which can be 250 bytes for each value.  A large
 * transaction, of 1,000 spans, has 40,000 values.
 */
#define MAX_JSON_VALUES 250000

#define ESCAPE_BYTES 6 /* of \uXXXX */

typedef struct Envelope
{
	Bytes rest;
	int item; /* the number of the one being read, from 1 */
	const char *service;
	Batch *batch;
	Refusal *refusal;
} Envelope;

static Bytes
take(Envelope *e, size_t length)
{
	Bytes taken = {e->rest.data, length};

	e->rest = (Bytes){e->rest.data + length, e->rest.length - length};
	return taken;
}

static Bytes
take_line(Envelope *e)
{
	const char *end = memchr(e->rest.data, '\n', e->rest.length);

	return take(e, end ? end + 1 - e->rest.data : e->rest.length);
}

/* Moves past blank lines, and tells whether anything follows them. */
static bool
has_more(Envelope *e)
{
	while (e->rest.length > 0 &&
		   (*e->rest.data == '\n' || *e->rest.data == '\r'))
		take(e, 1);
	return e->rest.length > 0;
}

/* The number in the \uXXXX that stands here, or -1. */
static long
escape_at(const char *text, const char *end)
{
	char digits[5] = {0};

	if (end - text < ESCAPE_BYTES || text[0] != '\\' || text[1] != 'u')
		return -1;
	memcpy(digits, text + 2, 4);
	return strspn(digits, "0123456789abcdefABCDEF") == 4
			   ? strtol(digits, NULL, 16)
			   : -1;
}

/*
 * An SDK that shortens a string can leave half a surrogate pair, which jansson
 * refuses, as PostgreSQL does \u0000.  Both become U+FFFD, as in a profile.
 */
static void
repair_escapes(char *text, const char *end)
{
	static const char replacement[] = {'\\', 'u', 'F', 'F', 'F', 'D'};

	for (; text < end; text++)
	{
		long code = escape_at(text, end);

		if (code >> 10 == 0xD800 >> 10 &&
			escape_at(text + ESCAPE_BYTES, end) >> 10 == 0xDC00 >> 10)
			text += ESCAPE_BYTES;
		else if (code == 0 || (code >= 0xD800 && code <= 0xDFFF))
			memcpy(text, replacement, sizeof(replacement));
		text += *text == '\\';
	}
}

/* An upper bound: it also counts the commas and brackets inside strings. */
static size_t
count_values(Bytes text)
{
	size_t values = 0;

	for (size_t i = 0; i < text.length; i++)
		values +=
			text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{';
	return values;
}

/* NULL unless it is an object.  As reals, no integers are too large. */
static json_t *
load_object(Bytes text)
{
	json_t *json = NULL;
	char *copy;

	if (count_values(text) > MAX_JSON_VALUES)
		return NULL;
	copy = memcpy(palloc(text.length), text.data, text.length);
	repair_escapes(copy, copy + text.length);
	json = json_loadb(copy, text.length, JSON_DECODE_INT_AS_REAL, NULL);
	pfree(copy);
	if (json_is_object(json))
		return json;
	json_decref(json);
	return NULL;
}

static bool
bad_item(Envelope *e, const char *fault)
{
	return refuse(e->refusal, MHD_HTTP_BAD_REQUEST,
				  "invalid envelope: item %d %s", e->item, fault);
}

static bool
take_payload(Envelope *e, const json_t *header, Bytes *payload)
{
	json_t *stated = json_object_get(header, "length");
	double length = json_number_value(stated);

	if (stated == NULL || json_is_null(stated))
	{
		*payload = take_line(e);
		return true;
	}
	if (!json_is_number(stated) || length < 0)
		return bad_item(e, "has an invalid length");
	if (length > e->rest.length)
		return bad_item(e, "is shorter than its length");
	*payload = take(e, (size_t) length);
	if (e->rest.length > 0 && *e->rest.data != '\n' && *e->rest.data != '\r')
		return bad_item(e, "is longer than its length");
	return true;
}

static bool
read_payload(Envelope *e, const char *type, Bytes payload)
{
	bool is_transaction = strcmp(type, "transaction") == 0;

	if (strcmp(type, "profile") == 0 || strcmp(type, "profile_chunk") == 0)
	{
		Part part = {
			.reading = "sentry", .format = "sentry", .service = e->service};

		return batch_add_file(e->batch, payload, &part.file, e->refusal) &&
			   batch_add_part(e->batch, &part, e->refusal);
	}
	if (is_transaction || strcmp(type, "span") == 0)
	{
		json_t *json = load_object(payload);
		bool is_added = (is_transaction ? add_transaction : add_spans)(
			e->batch, e->service, json, e->refusal);

		json_decref(json);
		return is_added;
	}
	count(COUNT_IGNORED, 1);
	return true;
}

static bool
read_item(Envelope *e)
{
	json_t *header = load_object(take_line(e));
	const char *type = json_string_value(json_object_get(header, "type"));
	Bytes payload = {"", 0};
	bool is_read;

	e->item++;
	if (type == NULL)
		is_read = bad_item(e, "does not begin with a JSON object with a type");
	else
		is_read =
			take_payload(e, header, &payload) && read_payload(e, type, payload);
	json_decref(header);
	return is_read;
}

static bool
read_envelope(Envelope *e)
{
	json_t *header = has_more(e) ? load_object(take_line(e)) : NULL;
	const char *id = json_string_value(json_object_get(header, "event_id"));

	if (header == NULL)
		return refuse(e->refusal, MHD_HTTP_BAD_REQUEST,
					  "invalid envelope: its first line is not a JSON object");
	if (id && strlen(id) < sizeof(e->batch->event_id))
		strlcpy(e->batch->event_id, id, sizeof(e->batch->event_id));
	json_decref(header);

	while (has_more(e))
	{
		if (!read_item(e))
			return false;
	}
	return true;
}

/* The ID in [/prefix]/api/ID/envelope[/]. */
static char *
project_of(const char *path)
{
	const char *end = path + strlen(path) - 1;
	const char *start;

	for (end -= *end == '/'; end > path && *end != '/'; end--)
		continue;
	for (start = end; start > path && start[-1] != '/'; start--)
		continue;
	return pnstrdup(start, end - start);
}

static bool
read_request(const Request *request, Bytes body, Batch *batch, Refusal *refusal)
{
	char *project = project_of(request->path);
	Envelope e = {.rest = body,
				  .service = request->service ? request->service : project,
				  .batch = batch,
				  .refusal = refusal};
	bool is_read = read_envelope(&e);

	pfree(project);
	return is_read;
}

static void
reply_success(Request *request, const Batch *batch)
{
	const char *id = batch->event_id[0] ? batch->event_id : NULL;

	reply_json(request, MHD_HTTP_OK, json_pack("{ss*}", "id", id));
}

/* Never with Retry-After or 429, on which an SDK drops all for a while. */
static void
reply_refusal(Request *request, const Refusal *refusal)
{
	reply_json(request, plain_status(refusal),
			   json_pack("{ss}", "detail", refusal->message));
	reply_header(request, "X-Sentry-Error", refusal->message);
}

const Protocol sentry_protocol = {"Sentry", read_request, reply_success,
								  reply_refusal, .is_for_browsers = true};
