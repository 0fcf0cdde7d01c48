/*
 * ingest.c
 *		Pyroscope's POST /ingest?name=SERVICE{TAG=VALUE}&from=TIME&until=TIME.
 *
 * The body is a file of any format, or a form that has one.  Go's agent sends
 * the parts "profile" and "sample_type_config", and Java's "jfr" and "labels".
 */
#include "pgprofile/serve/protocols/protocol.h"

#include "formats/pprof/schema.h"
#include "pgprofile/serve/protocols/ingest_query.h"
#include "pgprofile/serve/protocols/java_labels.h"
#include "pgprofile/serve/protocols/message.h"

#define MAX_CONFIG_BYTES (64 * 1024)

enum
{
	FORM_PROFILE,
	FORM_JFR,
	FORM_LABELS,
	FORM_CONFIG,
	FORM_PREVIOUS,
	FORM_PARTS
};

typedef struct Upload
{
	Series series;
	FormPart form[FORM_PARTS];
	const char *format; /* as the query has it; "" if it has none */
	int64 until;
	Part part;
} Upload;

static bool
has_format(const Upload *u, const char *format)
{
	return strcmp(u->format, format) == 0;
}

static bool
read_query(const Request *request, Upload *u, int64 now, Refusal *refusal)
{
	const char *name = request_argument(request, "name");
	const char *format = request_argument(request, "format");

	u->format = format ? format : "";
	if (has_format(u, "trie") || has_format(u, "tree"))
		return refuse(refusal, MHD_HTTP_UNPROCESSABLE_CONTENT,
					  "the format \"%s\" is not read; newer agents send pprof",
					  format);
	if (has_format(u, "lines") || has_format(u, "collapsed") ||
		has_format(u, "groups"))
		u->part.format = "folded";
	else if (!has_format(u, ""))
		u->part.format = format;

	u->part.kind = request_argument(request, "kind");
	return read_series_name(name ? name : "", &u->series, refusal) &&
		   read_time_argument(request, "from", now, &u->part.at, refusal) &&
		   read_time_argument(request, "until", now, &u->until, refusal);
}

/* Go's mutex and block profiles differ only in their sample_type_config. */
static bool
says_block(const StringInfoData *config)
{
	json_t *types = config->data && config->len <= MAX_CONFIG_BYTES
						? json_loadb(config->data, config->len, 0, NULL)
						: NULL;
	const char *name = json_string_value(
		json_object_get(json_object_get(types, "contentions"), "display-name"));
	bool is_block = name && strncmp(name, "block", strlen("block")) == 0;

	json_decref(types);
	return is_block;
}

/* Replaces the body with the file in it. */
static bool
read_form(const Request *request, Upload *u, Bytes *body, Batch *batch,
		  Refusal *refusal)
{
	FormPart *form = u->form;
	int file;

	if (!request_form(request, *body, form, FORM_PARTS, refusal))
		return false;
	file = form[FORM_JFR].content.data ? FORM_JFR : FORM_PROFILE;
	if (form[file].content.data == NULL)
		return refuse(refusal, MHD_HTTP_UNPROCESSABLE_CONTENT,
					  "the form has no part \"profile\" or \"jfr\"");
	if (form[FORM_PREVIOUS].content.len > 0)
		return refuse(refusal, MHD_HTTP_UNPROCESSABLE_CONTENT,
					  "the part \"prev_profile\" is not read; agents from "
					  "version 1.0 on send differences");
	*body = bytes_in(&form[file].content);

	if (u->part.kind == NULL && says_block(&form[FORM_CONFIG].content))
		u->part.kind = "block";
	if (form[FORM_LABELS].content.len == 0)
		return true;
	u->part.reading = READ_LABELLED;
	u->part.labels = read_java_labels(bytes_in(&form[FORM_LABELS].content),
									  &batch->room, refusal);
	return u->part.labels != NULL;
}

static Bytes
file_of(const Upload *u, const Batch *batch)
{
	return (Bytes){batch->files.data + u->part.file.start, u->part.file.length};
}

/*
 * Also finds the duration.  A pprof's table of strings begins with an empty
 * one, which keeps text that happens to be valid protobuf from passing.
 */
static bool
is_pprof(Bytes file, uint64 *duration)
{
	bool has_strings = false;
	MessageField field;

	while (message_next(&file, &field))
	{
		if (field.number == PPROF_STRING && field.content.length == 0)
			has_strings = true;
		if (field.number == PPROF_DURATION_NANOS)
			*duration = field.integer;
	}
	return has_strings && file.length == 0;
}

/*
 * Most agents put the end of the window where pprof has its start, and often no
 * duration.  In protobuf, a field that is appended overrides the earlier one.
 */
static void
correct_times(Upload *u, uint64 duration, Batch *batch)
{
	if (u->part.at == 0)
		return;
	wire_put_integer(&batch->files, PPROF_TIME_NANOS, u->part.at);
	if (duration == 0 && u->until > u->part.at)
		wire_put_integer(&batch->files, PPROF_DURATION_NANOS,
						 u->until - u->part.at);
	u->part.file.length = batch->files.len - u->part.file.start;
}

/* The format "lines" is folded stacks without their count, which is 1. */
static bool
count_lines(Upload *u, Batch *batch, Refusal *refusal)
{
	Bytes file = file_of(u, batch);
	StringInfoData folded;
	size_t start = 0;
	bool is_added;

	initStringInfo(&folded);
	for (size_t i = 0; i <= file.length; i++)
	{
		if (i < file.length && file.data[i] != '\n' && file.data[i] != '\r')
			continue;
		if (i > start)
		{
			appendBinaryStringInfo(&folded, file.data + start, i - start);
			appendStringInfoString(&folded, " 1\n");
		}
		start = i + 1;
	}
	batch->files.len = u->part.file.start;
	batch->room += file.length;
	is_added = batch_add_file(batch, bytes_in(&folded), &u->part.file, refusal);
	pfree(folded.data);
	return is_added;
}

/* Text does not say what it measures, so its name may: "shop.alloc_space". */
static void
take_kind_from_name(Upload *u)
{
	char *dot = strrchr(u->series.name, '.');
	const char *kind = dot ? kind_named(dot + 1) : NULL;

	if (kind == NULL || u->part.kind != NULL)
		return;
	u->part.kind = kind;
	*dot = '\0';
}

static bool
read_upload(const Request *request, Upload *u, Bytes body, Batch *batch,
			Refusal *refusal)
{
	bool is_form = request_has_type(request, "multipart/form-data");
	const char *until = request_argument(request, "until");
	uint64 duration = 0;

	if (!read_query(request, u, batch->received, refusal) ||
		(is_form && !read_form(request, u, &body, batch, refusal)) ||
		!batch_add_file(batch, body, &u->part.file, refusal))
		return false;

	/* That is how an agent says that nothing has happened. */
	if (u->part.file.length == 0 && (is_form || u->until != 0))
		return true;

	if (is_pprof(file_of(u, batch), &duration))
		correct_times(u, duration, batch);
	else if (!has_format(u, "jfr"))
		take_kind_from_name(u);
	if (has_format(u, "lines") && !count_lines(u, batch, refusal))
		return false;

	u->part.service = u->series.service ? u->series.service : u->series.name;
	if (request->service)
		u->part.service = request->service;
	u->part.tags = u->series.tags;

	/* Requests that differ only in "until" are not repeats. */
	return batch_add_mark(batch, (Bytes){until, until ? strlen(until) : 0},
						  refusal) &&
		   batch_add_part(batch, &u->part, refusal);
}

static bool
read_request(const Request *request, Bytes body, Batch *batch, Refusal *refusal)
{
	Upload u = {.form = {[FORM_PROFILE] = {"profile"},
						 [FORM_JFR] = {"jfr"},
						 [FORM_LABELS] = {"labels"},
						 [FORM_CONFIG] = {"sample_type_config"},
						 [FORM_PREVIOUS] = {"prev_profile"}}};
	bool is_read;

	series_init(&u.series);
	is_read = read_upload(request, &u, body, batch, refusal);
	series_free(&u.series);
	json_decref(u.part.labels);
	for (int i = 0; i < FORM_PARTS; i++)
		free(u.form[i].content.data);
	return is_read;
}

/* Go's agent takes no other status for a success. */
static void
reply_success(Request *request, const Batch *batch)
{
	reply(request, MHD_HTTP_OK, "text/plain", "", 0);
}

static void
reply_refusal(Request *request, const Refusal *refusal)
{
	reply_text(request, refusal->status, refusal->message);
}

const Protocol ingest_protocol = {"/ingest", read_request, reply_success,
								  reply_refusal};
