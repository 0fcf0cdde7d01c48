/*
 * ingest.c
 *		Pyroscope's POST /ingest?name=SERVICE{TAG=VALUE}&from=TIME&until=TIME.
 *
 * The body is a file of any format, or a form that has one.  Go's agent sends
 * the parts "profile" and "sample_type_config", and Java's "jfr" and "labels".
 */
#include "pgprofile/serve/protocols/protocol.h"

#include "port/pg_bswap.h"

#include "pgprofile/serve/protocols/ingest_query.h"
#include "pgprofile/serve/protocols/ingest_stated.h"
#include "pgprofile/serve/protocols/java_labels.h"
#include "pgprofile/serve/protocols/pprof_times.h"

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
		   read_time_argument(request, "until", now, &u->until, refusal) &&
		   state_arguments(u->part.stated, request, refusal);
}

/* Replaces the body with the file in it. */
static bool
read_form(const Request *request, Upload *u, Str *body, Batch *batch,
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
	*body = str_of_buffer(&form[file].content);

	if (form[FORM_CONFIG].content.len > 0)
		state_sample_types(u->part.stated,
						   str_of_buffer(&form[FORM_CONFIG].content));
	if (form[FORM_LABELS].content.len == 0)
		return true;
	u->part.labels = read_java_labels(str_of_buffer(&form[FORM_LABELS].content),
									  &batch->room, refusal);
	return u->part.labels != NULL;
}

/* The format "lines" is folded stacks without their count, which is 1. */
static bool
count_lines(Upload *u, Batch *batch, Refusal *refusal)
{
	Str file = batch_file(batch, u->part.file);
	StringInfoData folded;
	size_t start = 0;
	bool is_added;

	initStringInfo(&folded);
	for (size_t i = 0; i <= file.len; i++)
	{
		if (i < file.len && file.data[i] != '\n' && file.data[i] != '\r')
			continue;
		if (i > start)
		{
			appendBinaryStringInfo(&folded, file.data + start, i - start);
			appendStringInfoString(&folded, " 1\n");
		}
		start = i + 1;
	}
	batch->files.len = u->part.file.start;
	batch->room += file.len;
	is_added =
		batch_add_file(batch, str_of_buffer(&folded), &u->part.file, refusal);
	pfree(folded.data);
	return is_added;
}

/*
 * An agent names itself, and has subtracted its counters unless the form's
 * sample_type_config says otherwise.
 */
static Snapshots
snapshots_of(const Request *request, const Upload *u)
{
	const char *agent = request_argument(request, "spyName");
	bool has_config = json_object_get(u->part.stated, "sample_types") != NULL;

	if (series_has_differences(&u->series) ||
		(agent && *agent != '\0' && !has_config))
		return SNAPSHOTS_NONE;
	return SNAPSHOTS_IN_FILES;
}

static bool
read_upload(const Request *request, Upload *u, Str body, Batch *batch,
			Refusal *refusal)
{
	bool is_form = request_has_type(request, "multipart/form-data");
	Part *part = &u->part;
	PprofTimes times;
	uint64 until;

	if (!read_query(request, u, batch->received, refusal) ||
		(is_form && !read_form(request, u, &body, batch, refusal)) ||
		!batch_add_file(batch, body, &part->file, refusal))
		return false;

	/* An agent sends an empty file for an interval without samples. */
	if (part->file.length == 0 && (is_form || u->until != 0))
		return true;

	if (read_pprof_times(batch, part->file, &times))
	{
		if (part->at != 0)
			set_pprof_start(batch, &part->file, part->at);
	}
	else if (!has_format(u, "jfr") && part->kind == NULL)
		state_suffix(part->stated, u->series.name);
	if (has_format(u, "lines") && !count_lines(u, batch, refusal))
		return false;
	state_window(part->stated, part->at, u->until);

	part->service = u->series.service ? u->series.service : u->series.name;
	if (request->service)
		part->service = request->service;
	part->tags = u->series.tags;
	part->snapshots = snapshots_of(request, u);

	/* Requests that differ only in "until" are not repeats. */
	until = pg_hton64(u->until);
	return batch_add_mark(batch, (Str){(char *) &until, sizeof(until)},
						  refusal) &&
		   protocol_mark(request, part->at != 0 || u->until != 0, batch,
						 refusal) &&
		   batch_add_part(batch, part, refusal);
}

static bool
read_request(const Request *request, Str body, Batch *batch, Refusal *refusal)
{
	Upload u = {.form = {[FORM_PROFILE] = {"profile"},
						 [FORM_JFR] = {"jfr"},
						 [FORM_LABELS] = {"labels"},
						 [FORM_CONFIG] = {"sample_type_config"},
						 [FORM_PREVIOUS] = {"prev_profile"}}};
	bool is_read;

	series_init(&u.series);
	u.part.stated = json_object();
	is_read = read_upload(request, &u, body, batch, refusal);
	series_free(&u.series);
	json_decref(u.part.labels);
	json_decref(u.part.stated);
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
