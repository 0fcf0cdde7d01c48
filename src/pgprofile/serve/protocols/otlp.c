/*
 * otlp.c
 *		OpenTelemetry's POST /v1development/profiles.
 *
 * The body is a file that the extension reads, with its services and tags.
 */
#include "pgprofile/serve/protocols/protocol.h"

#include "formats/otlp/schema.h"
#include "pgprofile/serve/protocols/message.h"

#define PROTOBUF "application/x-protobuf"

/* Of google.rpc.Status.  OTLP does not use its code. */
#define STATUS_MESSAGE 2

/* Of ExportProfilesServiceResponse, and of the message in it. */
#define RESPONSE_PARTIAL_SUCCESS 1
#define PARTIAL_REJECTED_PROFILES 1
#define PARTIAL_ERROR_MESSAGE 2

/* Takes fields off the message, up to the next one that has this number. */
static bool
next_member(Str *message, int number, Str *member)
{
	MessageField field;

	while (message_next(message, &field))
	{
		*member = field.content;
		if (field.number == number)
			return true;
	}
	return false;
}

/* Protobuf leaves out a field whose value is zero or empty. */
static bool
states_id_or_time(Str request)
{
	Str resource, scope, profile;
	MessageField field;

	while (next_member(&request, OTLP_RESOURCE_PROFILES, &resource))
		while (next_member(&resource, OTLP_GROUP_MEMBER, &scope))
			while (next_member(&scope, OTLP_GROUP_MEMBER, &profile))
				while (message_next(&profile, &field))
				{
					if (field.number == OTLP_PROFILE_TIME ||
						field.number == OTLP_PROFILE_ID)
						return true;
				}
	return false;
}

static bool
read_request(const Request *request, Str body, Batch *batch, Refusal *refusal)
{
	Part part = {
		.reading = READ_OTLP, .format = "otlp", .service = request->service};

	if (request_has_type(request, "application/json") ||
		request_has_type(request, "application/grpc"))
		return refuse(refusal, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
					  "send OTLP over HTTP as " PROTOBUF);
	if (!batch_add_file(batch, body, &part.file, refusal))
		return false;
	if (part.file.length == 0)
		return true;
	return batch_add_part(batch, &part, refusal) &&
		   protocol_mark(request,
						 states_id_or_time(batch_file(batch, part.file)), batch,
						 refusal);
}

static void
reply_success(Request *request, const Batch *batch)
{
	const Omission *omission = batch->omission;
	StringInfoData partial;
	StringInfoData response;

	initStringInfo(&partial);
	initStringInfo(&response);
	if (omission->profiles > 0)
	{
		wire_put_integer(&partial, PARTIAL_REJECTED_PROFILES,
						 omission->profiles);
		wire_put_bytes(&partial, PARTIAL_ERROR_MESSAGE,
					   str_of(omission->cause.message));
		wire_put_bytes(&response, RESPONSE_PARTIAL_SUCCESS,
					   str_of_buffer(&partial));
	}
	reply(request, MHD_HTTP_OK, PROTOBUF, response.data, response.len);
	pfree(partial.data);
	pfree(response.data);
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
