/*
 * push.c
 *		Pyroscope's POST /push.v1.PusherService/Push, a unary call of Connect.
 *
 *		request {1: series*}
 *		series  {1: label* {1: name, 2: value}, 2: sample* {1: pprof, 2: id}}
 */
#include "pgprofile/serve/protocols/protocol.h"

#include "pgprofile/common/clock.h"
#include "pgprofile/serve/protocols/message.h"
#include "pgprofile/serve/protocols/pprof_times.h"
#include "pgprofile/serve/protocols/push_json.h"
#include "pgprofile/serve/protocols/series.h"

/* The default collect_interval of Alloy's pyroscope.ebpf. */
#define EBPF_SECONDS 15

typedef struct Push
{
	const Request *request;
	Batch *batch;
	Refusal *refusal;
	bool states_id_or_time;
} Push;

static bool
malformed(Refusal *refusal)
{
	return refuse(refusal, MHD_HTTP_BAD_REQUEST,
				  "the body is not a PushRequest in protobuf, or is cut short");
}

static bool
read_labels(Str message, Series *series, Refusal *refusal)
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
	return message.len == 0 || malformed(refusal);
}

/* Older releases of Alloy do not name themselves in a label. */
static bool
is_from_alloy(const Request *request)
{
	const char *agent = request_header(request, "User-Agent");

	return agent && (str_starts_with(str_of(agent), STR("Alloy/")) ||
					 str_starts_with(str_of(agent), STR("GrafanaAgent/")));
}

static bool
is_named(const Series *series, const char *name)
{
	return series->name && strcmp(series->name, name) == 0;
}

/*
 * Alloy subtracts all counters itself.  Pyroscope takes the first heap profile
 * of another sender for a baseline, and keeps any other first profile whole.
 */
static Snapshots
snapshots_of(const Push *push, const Series *series)
{
	if (series_has_differences(series) || is_from_alloy(push->request))
		return SNAPSHOTS_NONE;
	return is_named(series, "memory") ? SNAPSHOTS_OF_STREAM
									  : SNAPSHOTS_IN_FILES;
}

/* Of Alloy's CPU profiles, only those of eBPF lack a duration. */
static bool
is_from_ebpf(const Push *push, const Series *series)
{
	return series_has_scope(series, "com.grafana.alloy/pyroscope.ebpf") ||
		   (is_from_alloy(push->request) &&
			(is_named(series, "process_cpu") || is_named(series, "offcpu")));
}

static bool
add_profile(Push *push, const Series *series, Str pprof, Str id)
{
	const char *service = push->request->service;
	Part part = {.format = "pprof",
				 .service = service ? service : series->service,
				 .tags = series->tags,
				 .snapshots = snapshots_of(push, series)};
	PprofTimes times;
	bool is_added;

	if (!batch_add_file(push->batch, pprof, &part.file, push->refusal))
		return false;
	if (part.file.length == 0)
		return true;
	part.stated = json_pack("{ss*}", "name", series->name);

	/* Such a profile has the end of its interval for a time. */
	if (read_pprof_times(push->batch, part.file, &times) &&
		times.duration == 0 && times.start > EBPF_SECONDS * NANOSECONDS &&
		is_from_ebpf(push, series))
	{
		set_pprof_start(push->batch, &part.file,
						times.start - EBPF_SECONDS * NANOSECONDS);
		json_object_set_new(part.stated, "duration",
							json_integer(EBPF_SECONDS));
	}
	push->states_id_or_time |= id.len > 0 || times.start != 0;
	is_added = batch_add_mark(push->batch, id, push->refusal) &&
			   batch_add_part(push->batch, &part, push->refusal);
	json_decref(part.stated);
	return is_added;
}

static bool
read_samples(Push *push, Str message, const Series *series)
{
	MessageField field;

	while (message_next(&message, &field))
	{
		MessageField pprof;
		MessageField id;

		if (field.number != SERIES_SAMPLE)
			continue;
		if (!message_pair(field.content, &pprof, &id))
			return malformed(push->refusal);
		if (!add_profile(push, series, pprof.content, id.content))
			return false;
	}
	return true;
}

static bool
read_series(Push *push, Str message)
{
	Series series;
	bool is_read;

	series_init(&series);
	is_read = read_labels(message, &series, push->refusal) &&
			  check_name("kind", series.name, push->refusal) &&
			  read_samples(push, message, &series);
	series_free(&series);
	return is_read;
}

static bool
read_protobuf(const Request *request, Str body, Batch *batch, Refusal *refusal)
{
	Push push = {request, batch, refusal};
	MessageField field;

	while (message_next(&body, &field))
	{
		if (field.number == PUSH_SERIES && !read_series(&push, field.content))
			return false;
	}
	if (body.len > 0)
		return malformed(refusal);
	return protocol_mark(request, push.states_id_or_time, batch, refusal);
}

static bool
read_request(const Request *request, Str body, Batch *batch, Refusal *refusal)
{
	StringInfoData protobuf;
	bool is_read;

	if (request_has_type(request, "application/grpc"))
		return refuse(refusal, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
					  "send Connect's unary protocol as application/proto");
	if (!request_has_type(request, "application/json"))
		return read_protobuf(request, body, batch, refusal);
	initStringInfo(&protobuf);
	is_read = push_from_json(body, &protobuf, refusal) &&
			  read_protobuf(request, str_of_buffer(&protobuf), batch, refusal);
	pfree(protobuf.data);
	return is_read;
}

/* To a client of Connect, another status or type is an error. */
static void
reply_success(Request *request, const Batch *batch)
{
	if (request_has_type(request, "application/json"))
		reply_json(request, MHD_HTTP_OK, json_object());
	else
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
