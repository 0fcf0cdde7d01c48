/*
 * otlp.c
 *		OpenTelemetry's POST /v1development/profiles.
 *
 * The body is a file that the extension reads, with its services and tags.
 */
#include "pgprofile/serve/protocols/protocol.h"

#include "wire/fields.h"

#define PROTOBUF "application/x-protobuf"

/* Of google.rpc.Status.  OTLP does not use its code. */
#define STATUS_MESSAGE 2

static bool
read_request(const Request *request, Bytes body, Batch *batch, Refusal *refusal)
{
	Part part = {
		.reading = READ_OTLP, .format = "otlp", .service = request->service};

	if (request_has_type(request, "application/json") ||
		request_has_type(request, "application/grpc"))
		return refuse(refusal, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
					  "send OTLP over HTTP as " PROTOBUF);
	return batch_add_file(batch, body, &part.file, refusal) &&
		   (part.file.length == 0 || batch_add_part(batch, &part, refusal));
}

static void
reply_success(Request *request, const Batch *batch)
{
	reply(request, MHD_HTTP_OK, PROTOBUF, "", 0);
}

static void
reply_refusal(Request *request, const Refusal *refusal)
{
	StringInfoData status;

	if (request_has_type(request, "application/json"))
	{
		reply_json(request, plain_status(refusal),
				   json_pack("{ss}", "message", refusal->message));
		return;
	}
	initStringInfo(&status);
	wire_put_bytes(&status, STATUS_MESSAGE, str_of(refusal->message));
	reply(request, plain_status(refusal), PROTOBUF, status.data, status.len);
	pfree(status.data);
}

const Protocol otlp_protocol = {"OTLP", read_request, reply_success,
								reply_refusal};
