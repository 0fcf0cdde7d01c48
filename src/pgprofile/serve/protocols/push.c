/*
 * push.c
 *		Pyroscope's POST /push.v1.PusherService/Push, a unary call of Connect.
 *
 *		request {1: series*}
 *		series  {1: label* {1: name, 2: value}, 2: sample* {1: pprof, 2: id}}
 */
#include "pgprofile/serve/protocols/protocol.h"

#include "pgprofile/serve/protocols/message.h"
#include "pgprofile/serve/protocols/series.h"

#define REQUEST_SERIES 1
#define SERIES_LABEL 1
#define SERIES_SAMPLE 2

static bool
malformed(Refusal *refusal)
{
	return refuse(refusal, MHD_HTTP_BAD_REQUEST,
				  "the body is not a PushRequest in protobuf, or is cut short");
}

static bool
read_labels(Bytes message, Series *series, Refusal *refusal)
{
	MessageField field;

	while (message_next(&message, &field))
	{
		MessageField name;
		MessageField value;

		if (field.number != SERIES_LABEL)
			continue;
		if (!message_pair(field.content, &name, &value))
			return malformed(refusal);
		if (!series_add_label(series, name.content, value.content, refusal))
			return false;
	}
	return message.length == 0 || malformed(refusal);
}

static bool
read_samples(Bytes message, Part part, Batch *batch, Refusal *refusal)
{
	MessageField field;

	while (message_next(&message, &field))
	{
		MessageField pprof;
		MessageField id;

		if (field.number != SERIES_SAMPLE)
			continue;
		if (!message_pair(field.content, &pprof, &id))
			return malformed(refusal);
		if (!batch_add_file(batch, pprof.content, &part.file, refusal) ||
			!batch_add_mark(batch, id.content, refusal) ||
			(part.file.length > 0 && !batch_add_part(batch, &part, refusal)))
			return false;
	}
	return true;
}

static bool
read_series(const Request *request, Bytes message, Batch *batch,
			Refusal *refusal)
{
	Series series;
	bool is_read;

	series_init(&series);
	is_read = read_labels(message, &series, refusal);
	if (is_read)
	{
		const char *kind = kind_named(series.name);
		Part part = {
			.format = "pprof",
			.service = request->service ? request->service : series.service,
			.kind = kind ? kind : series.name,
			.tags = series.tags,
		};

		is_read = read_samples(message, part, batch, refusal);
	}
	series_free(&series);
	return is_read;
}

static bool
read_request(const Request *request, Bytes body, Batch *batch, Refusal *refusal)
{
	MessageField field;

	if (request_has_type(request, "application/json") ||
		request_has_type(request, "application/grpc"))
		return refuse(refusal, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
					  "send Connect's unary protocol as application/proto");
	while (message_next(&body, &field))
	{
		if (field.number == REQUEST_SERIES &&
			!read_series(request, field.content, batch, refusal))
			return false;
	}
	return body.length == 0 || malformed(refusal);
}

/* To a client of Connect, another status or type is an error. */
static void
reply_success(Request *request, const Batch *batch)
{
	reply(request, MHD_HTTP_OK, "application/proto", "", 0);
}

/* Alloy would resend a request that is too large on "resource_exhausted". */
static const char *
connect_code(int status)
{
	switch (status)
	{
		case MHD_HTTP_UNAUTHORIZED:
			return "unauthenticated";
		case MHD_HTTP_FORBIDDEN:
			return "permission_denied";
		case MHD_HTTP_SERVICE_UNAVAILABLE:
			return "unavailable";
		default:
			return "invalid_argument";
	}
}

static void
reply_refusal(Request *request, const Refusal *refusal)
{
	reply_json(request, plain_status(refusal),
			   json_pack("{ss ss}", "code", connect_code(refusal->status),
						 "message", refusal->message));
}

const Protocol push_protocol = {"Push", read_request, reply_success,
								reply_refusal};
