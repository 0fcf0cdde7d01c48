/*
 * sentry.c
 *		Sentry's POST /api/ID/envelope/.
 *
 * Profiles are handed on unread.  Items that are neither profiles nor spans,
 * such as errors, are only counted.
 */
#include "pgprofile/serve/protocols/protocol.h"

#include "pgprofile/serve/counters.h"
#include "pgprofile/serve/protocols/sentry_spans.h"
#include "wire/envelope.h"

/*
 * This bounds jansson's memory, which can be 250 bytes for each value.  A large
 * transaction, of 1,000 spans, has 40,000 values.
 */
#define MAX_JSON_VALUES 250000

#define ESCAPE_BYTES 6 /* of \uXXXX */

typedef struct Envelope
{
	EnvelopeCursor cursor;
	int item; /* the number of the one being read, from 1 */
	const char *service;
	Batch *batch;
	Refusal *refusal;
} Envelope;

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
count_values(Str text)
{
	size_t values = 0;

	for (size_t i = 0; i < text.len; i++)
		values +=
			text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{';
	return values;
}

/* NULL unless it is an object.  As reals, no integers are too large. */
static json_t *
load_object(Str text)
{
	json_t *json = NULL;
	char *copy;

	if (count_values(text) > MAX_JSON_VALUES)
		return NULL;
	copy = memcpy(palloc(text.len), text.data, text.len);
	repair_escapes(copy, copy + text.len);
	json = json_loadb(copy, text.len, JSON_DECODE_INT_AS_REAL, NULL);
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
take_payload(Envelope *e, const json_t *header, EnvelopeItem *item)
{
	json_t *stated = json_object_get(header, "length");
	EnvelopeFault fault;

	item->length = ENVELOPE_NO_LENGTH;
	if (stated != NULL && !json_is_null(stated))
	{
		double length = json_number_value(stated);

		if (!json_is_number(stated) || length < 0)
			return bad_item(e, "has an invalid length");

		/* No body is this long, and a larger number may not fit an integer. */
		item->length = (int64) Min(length, PG_UINT32_MAX);
	}
	fault = envelope_take_payload(&e->cursor, item);
	return fault == ENVELOPE_OK ||
		   bad_item(e, fault == ENVELOPE_TOO_SHORT
						   ? "is shorter than its length"
						   : "is longer than its length");
}

static bool
read_payload(Envelope *e, const char *type, const EnvelopeItem *item)
{
	bool is_transaction = strcmp(type, "transaction") == 0;

	if (item->is_profile)
	{
		Bytes payload = {item->payload.data, item->payload.len};
		Part part = {
			.reading = READ_SENTRY, .format = "sentry", .service = e->service};

		return batch_add_file(e->batch, payload, &part.file, e->refusal) &&
			   batch_add_part(e->batch, &part, e->refusal);
	}
	if (is_transaction || strcmp(type, "span") == 0)
	{
		json_t *json = load_object(item->payload);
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
	EnvelopeItem item = {.header = envelope_take_line(&e->cursor)};
	json_t *header = load_object(item.header);
	const char *type = json_string_value(json_object_get(header, "type"));
	bool is_read;

	e->item++;
	item.is_profile = type && envelope_type_is_profile(str_of(type));
	if (type == NULL)
		is_read = bad_item(e, "does not begin with a JSON object with a type");
	else
		is_read =
			take_payload(e, header, &item) && read_payload(e, type, &item);
	json_decref(header);
	return is_read;
}

static bool
read_envelope(Envelope *e)
{
	json_t *header = envelope_has_more(&e->cursor)
						 ? load_object(envelope_take_line(&e->cursor))
						 : NULL;
	const char *id = json_string_value(json_object_get(header, "event_id"));

	if (header == NULL)
		return refuse(e->refusal, MHD_HTTP_BAD_REQUEST,
					  "invalid envelope: its first line is not a JSON object");
	if (id && strlen(id) < sizeof(e->batch->event_id))
		strlcpy(e->batch->event_id, id, sizeof(e->batch->event_id));
	json_decref(header);

	while (envelope_has_more(&e->cursor))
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
	Envelope e = {.cursor = {.data = {body.data, body.length}},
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
