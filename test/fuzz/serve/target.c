/*
 * target.c
 *		A libFuzzer target for the parsers of pgprofile serve.
 *
 * An input is three lines, the protocol's letter with a Content-Encoding, the
 * argument "name" and the argument "from" with "format" after a space, and then
 * the body.  This file stands in for http.c, so a form is not multipart, which
 * is libmicrohttpd's to parse, but parts with FORM_BOUNDARY between them.
 *
 * A refusal must be fit to send.  A batch's files must exist, and it must
 * come back from the spool's format as it was.
 */
#include "pgprofile/serve/protocols/protocol.h"

#include "pgprofile/serve/config.h"
#include "pgprofile/serve/delivery/forward.h"
#include "pgprofile/serve/delivery/spool_file.h"
#include "pgprofile/serve/threads.h"

#define FORM_BOUNDARY "--next--"

#define REQUIRE(condition) ((condition) ? (void) 0 : abort())

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

Config config = {.max_bytes = 64 * 1024, .max_envelope_bytes = 64 * 1024};

static char *series, *from, *format;
static const char *body_type;

const char *
request_argument(const Request *request, const char *name)
{
	if (strcmp(name, "name") == 0)
		return series;
	if (strcmp(name, "format") == 0)
		return format;
	return strcmp(name, "from") == 0 ? from : NULL;
}

const char *
request_header(const Request *request, const char *name)
{
	return NULL;
}

Peer
request_peer(const Request *request)
{
	return (Peer){"127.0.0.1"};
}

bool
request_has_type(const Request *request, const char *type)
{
	return strcmp(type, body_type) == 0;
}

/* Takes what precedes a separator, or else all. */
static Str
take_until(Str *rest, const char *separator)
{
	const char *end =
		memmem(rest->data, rest->len, separator, strlen(separator));
	Str taken = {rest->data, end ? end - rest->data : rest->len};
	size_t used = taken.len + (end ? strlen(separator) : 0);

	*rest = (Str){rest->data + used, rest->len - used};
	return taken;
}

static char *
take_text(Str *rest, const char *separator)
{
	Str text = take_until(rest, separator);

	return pnstrdup(text.data, text.len);
}

bool
request_form(const Request *request, Str body, FormPart *parts, int count,
			 Refusal *refusal)
{
	for (int i = 0; i < count; i++)
	{
		Str content = take_until(&body, FORM_BOUNDARY);

		if (content.len == 0)
			continue;
		initStringInfo(&parts[i].content);
		appendBinaryStringInfo(&parts[i].content, content.data, content.len);
	}
	return true;
}

void
reply(Request *request, int status, const char *content_type, const char *body,
	  size_t length)
{
	request->status = status;
}

void
reply_text(Request *request, int status, const char *line)
{
	request->status = status;
}

void
reply_json(Request *request, int status, json_t *value)
{
	REQUIRE(value != NULL);
	request->status = status;
	json_decref(value);
}

void
reply_header(Request *request, const char *name, const char *value)
{
	REQUIRE(strpbrk(value, "\r\n") == NULL);
}

/* Nothing is forwarded, so all items go into the batch. */
bool
is_forwarded(const char *service)
{
	return false;
}

bool
forward_items(const Request *request, const char *service,
			  const json_t *envelope_header, Str items)
{
	abort();
}

static void
check_batch(const Batch *batch)
{
	StringInfoData encoded[2];
	Refusal refusal;
	Batch decoded;

	/* Decoding checks that each part lies within the files. */
	initStringInfo(&encoded[0]);
	spool_file_encode(batch, &encoded[0]);
	batch_init(&decoded, 0);
	REQUIRE(spool_file_decode(&decoded, str_of_buffer(&encoded[0]), &refusal));
	REQUIRE(decoded.part_count == batch->part_count);
	REQUIRE(decoded.span_count == batch->span_count);

	initStringInfo(&encoded[1]);
	spool_file_encode(&decoded, &encoded[1]);
	REQUIRE(encoded[0].len == encoded[1].len &&
			memcmp(encoded[0].data, encoded[1].data, encoded[0].len) == 0);
	batch_free(&decoded);
	pfree(encoded[0].data);
	pfree(encoded[1].data);
}

static void
read_body(const Protocol *protocol, const char *encoding, Str body)
{
	Request request = {.path = "/api/1/envelope/"};
	Refusal refusal = {0};
	Batch batch;

	batch_init(&batch, 1790000000 * NANOSECONDS);
	if (protocol_read(protocol, &request, encoding, body, &batch, &refusal))
	{
		check_batch(&batch);
		protocol->reply_success(&request, &batch);
	}
	else
	{
		protocol->reply_refusal(&request, &refusal);
		REQUIRE(request.status >= 400 && request.status < 500);
		REQUIRE(is_text(str_of(refusal.message)));
	}
	batch_free(&batch);
}

static void
read_spool_file(Str file)
{
	Refusal refusal;
	Batch batch;

	batch_init(&batch, 0);
	spool_file_decode(&batch, file, &refusal);
	batch_free(&batch);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Str rest = {(const char *) data, size};
	char *first = take_text(&rest, "\n");

	pg_logging_set_level(PG_LOG_OFF);
	series = take_text(&rest, "\n");
	from = take_text(&rest, " ");
	format = take_text(&rest, "\n");
	body_type = first[0] == 'f'	  ? "multipart/form-data"
				: first[0] == 'j' ? "application/json"
								  : "";

	if (first[0] == 's')
		read_body(&sentry_protocol, first + 1, rest);
	else if (first[0] == 'i' || first[0] == 'f')
		read_body(&ingest_protocol, first + 1, rest);
	else if (first[0] == 'p' || first[0] == 'j')
		read_body(&push_protocol, first + 1, rest);
	else if (first[0] == 'o')
		read_body(&otlp_protocol, first + 1, rest);
	else
		read_spool_file(rest);

	pfree(first);
	pfree(series);
	pfree(from);
	pfree(format);
	return 0;
}
