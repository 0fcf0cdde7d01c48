/*
 * spool_file.c
 *		A batch as a file of the spool.
 *
 * A file is one zstd frame with a checksum, of these lines:
 *
 *		pgprofile spool 2 RECEIVED KEY
 *		[the parts, in JSON]
 *		[the spans, in JSON]
 *		the files, to the end
 *
 * The key, in base64, is written down because the store may have it already,
 * and a later release may compute keys in another way.  Format 1, which release
 * 1.1 wrote, differs only in that it has no key.
 */
#include "pgprofile/serve/delivery/spool_file.h"

#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zstd.h>

#include "common/base64.h"

#include "pgprofile/serve/delivery/spool.h"
#include "pgprofile/serve/http/json_text.h"

#define HEADING_1 "pgprofile spool 1 "
#define HEADING_2 "pgprofile spool 2 "

#define KEY_CHARACTERS 24

#define MAX_PART_MICROSECONDS (PG_INT64_MAX / 1000)

/* A part that names no reading has READ_FILE. */
static const char *const reading_names[READING_COUNT] = {
	[READ_FILE] = "file",	  [READ_OTLP] = "otlp",
	[READ_SENTRY] = "sentry", [READ_COUNTERS] = "counters",
	[READ_ITEM] = "item",
};

static json_t *
load_json(const char *text)
{
	return text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
}

/* clang-format off */

static json_t *
pack_part(const BatchPart *part)
{
	return json_pack(
		"{ss s[ii] s[ii] ss* ss* ss* so* so* so* so* ss*}",
		"reading", reading_names[part->reading],
		"file", part->file.start, part->file.length,
		"earlier", part->earlier.start, part->earlier.length,
		"format", part->format,
		"service", part->service,
		"kind", part->kind,
		"at", part->at ? json_integer(part->at / 1000) : NULL,
		"tags", load_json(part->tags),
		"labels", load_json(part->labels),
		"stated", load_json(part->stated),
		"snapshots", snapshots_names[part->snapshots]);
}

static bool
unpack_part(json_t *json, Part *part, const char **reading,
			const char **snapshots, json_t **at)
{
	return json_unpack(json,
		"{s?s s[ii] s[ii] s?s s?s s?s s?o s?o s?o s?o s?s !}",
		"reading", reading,
		"file", &part->file.start, &part->file.length,
		"earlier", &part->earlier.start, &part->earlier.length,
		"format", &part->format,
		"service", &part->service,
		"kind", &part->kind,
		"at", at,
		"tags", &part->tags,
		"labels", &part->labels,
		"stated", &part->stated,
		"snapshots", snapshots) == 0;
}

static json_t *
pack_span(const RootSpan *span)
{
	return json_pack(
		"{ss ss ss ss sI sI ss* ss* ss* s{ss* ss*}}",
		"service", span->service,
		"trace_id", span->trace_id,
		"span_id", span->span_id,
		"name", span->name,
		"at", (json_int_t) span->start,
		"duration", (json_int_t) (span->end - span->start),
		"op", span->op,
		"profiler_id", span->profiler_id,
		"thread_id", span->thread_id,
		"tags", "release", span->release,
				"environment", span->environment);
}

static bool
unpack_span(json_t *json, RootSpan *span, json_int_t *at, json_int_t *duration)
{
	return json_unpack(json,
		"{ss ss ss ss sI sI s?s s?s s?s s{s?s s?s !} !}",
		"service", &span->service,
		"trace_id", &span->trace_id,
		"span_id", &span->span_id,
		"name", &span->name,
		"at", at,
		"duration", duration,
		"op", &span->op,
		"profiler_id", &span->profiler_id,
		"thread_id", &span->thread_id,
		"tags", "release", &span->release,
				"environment", &span->environment) == 0;
}

/* clang-format on */

/* Takes over the element.  The batch has checked its strings. */
static void
append_element(StringInfo out, int index, json_t *element)
{
	if (index > 0)
		appendStringInfoChar(out, ',');
	append_json(out, element);
}

static void
append_lines(const Batch *batch, StringInfo out)
{
	char key[BATCH_KEY_BYTES];
	char characters[KEY_CHARACTERS];
	int length;

	batch_key(batch, key);
	length = pg_b64_encode((void *) key, sizeof(key), characters,
						   sizeof(characters));
	appendStringInfo(out, HEADING_2 "%lld %.*s\n[", (long long) batch->received,
					 length, characters);
	for (int i = 0; i < batch->part_count; i++)
		append_element(out, i, pack_part(&batch->parts[i]));
	appendStringInfoString(out, "]\n[");
	for (int i = 0; i < batch->span_count; i++)
		append_element(out, i, pack_span(&batch->spans[i]));
	appendStringInfoString(out, "]\n");
}

void
spool_file_encode(const Batch *batch, StringInfo out)
{
	ZSTD_CCtx *context = ZSTD_createCCtx();
	StringInfoData plain;
	size_t size;

	if (context == NULL)
		pg_fatal("out of memory");
	initStringInfo(&plain);
	append_lines(batch, &plain);
	appendBinaryStringInfo(&plain, batch->files.data, batch->files.len);

	size = ZSTD_compressBound(plain.len);
	enlargeStringInfo(out, size);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	size = ZSTD_compress2(context, out->data + out->len, size, plain.data,
						  plain.len);
	if (ZSTD_isError(size))
		pg_fatal("could not compress: %s", ZSTD_getErrorName(size));
	out->len += size;
	ZSTD_freeCCtx(context);
	pfree(plain.data);
}

static bool
unknown_format(Refusal *refusal)
{
	return refuse(refusal, MHD_HTTP_UNPROCESSABLE_CONTENT,
				  "it is not a spool file that this version can read");
}

static bool
lies_within(Place place, Str files)
{
	return place.start >= 0 && place.length >= 0 &&
		   (size_t) place.start + place.length <= files.len;
}

static bool
find_reading(const char *name, Reading *reading)
{
	for (*reading = 0; *reading < READING_COUNT; (*reading)++)
	{
		if (strcmp(name, reading_names[*reading]) == 0)
			return true;
	}

	/* Release 1.1 had this name for a file that has labels. */
	*reading = READ_FILE;
	return strcmp(name, "labelled") == 0;
}

static bool
find_snapshots(const char *name, Snapshots *snapshots)
{
	for (*snapshots = SNAPSHOTS_COUNT - 1; *snapshots != SNAPSHOTS_NONE;
		 (*snapshots)--)
	{
		if (name && strcmp(name, snapshots_names[*snapshots]) == 0)
			return true;
	}
	return name == NULL;
}

static bool
read_part(Batch *batch, json_t *json, Str files, Refusal *refusal)
{
	const char *reading = reading_names[READ_FILE];
	const char *snapshots = NULL;
	json_t *at = NULL;
	json_int_t microseconds;
	Part part = {0};

	if (!unpack_part(json, &part, &reading, &snapshots, &at) ||
		!find_snapshots(snapshots, &part.snapshots) ||
		!find_reading(reading, &part.reading) ||
		!lies_within(part.file, files) || !lies_within(part.earlier, files))
		return unknown_format(refusal);
	microseconds = json_integer_value(at);
	if (microseconds < -MAX_PART_MICROSECONDS ||
		microseconds > MAX_PART_MICROSECONDS)
		return unknown_format(refusal);

	/* A time in the first microsecond of 1970 must not become "no time". */
	part.at = at && microseconds == 0 ? 1 : microseconds * 1000;
	return batch_add_part(batch, &part, refusal);
}

static bool
read_span(Batch *batch, json_t *json, Refusal *refusal)
{
	json_int_t at = 0;
	json_int_t duration = 0;
	RootSpan span = {0};

	if (!unpack_span(json, &span, &at, &duration) || at < 0 || duration < 0 ||
		duration > PG_INT64_MAX - at)
		return unknown_format(refusal);
	span.start = at;
	span.end = at + duration;
	return batch_add_span(batch, &span, refusal);
}

/* What follows a file's first line. */
typedef struct Sections
{
	Str parts;
	Str spans;
	Str files;
} Sections;

static bool
read_sections(Batch *batch, const Sections *s, Refusal *refusal)
{
	json_t *parts =
		json_loadb(s->parts.data, s->parts.len, JSON_ALLOW_NUL, NULL);
	json_t *spans = json_loadb(s->spans.data, s->spans.len, 0, NULL);
	bool is_read = (json_is_array(parts) && json_is_array(spans)) ||
				   unknown_format(refusal);

	for (size_t i = 0; is_read && i < json_array_size(parts); i++)
		is_read = read_part(batch, json_array_get(parts, i), s->files, refusal);
	for (size_t i = 0; is_read && i < json_array_size(spans); i++)
		is_read = read_span(batch, json_array_get(spans, i), refusal);
	json_decref(parts);
	json_decref(spans);
	return is_read;
}

/* The key of format 1 is a hash of the hashes of the three sections. */
static void
compute_key_1(const Sections *s, char key[BATCH_KEY_BYTES])
{
	const Str pieces[] = {s->parts, s->spans, s->files};
	XXH128_canonical_t hashes[lengthof(pieces)];

	for (size_t i = 0; i < lengthof(pieces); i++)
		XXH128_canonicalFromHash(&hashes[i],
								 XXH3_128bits(pieces[i].data, pieces[i].len));
	XXH128_canonicalFromHash((XXH128_canonical_t *) key,
							 XXH3_128bits(hashes, sizeof(hashes)));
}

static bool
read_heading(Batch *batch, Str heading, const Sections *sections)
{
	const char *end = heading.data + heading.len;
	char *key;

	batch->has_key = true;
	if (strncmp(heading.data, HEADING_1, strlen(HEADING_1)) == 0)
	{
		batch->received = strtoll(heading.data + strlen(HEADING_1), NULL, 10);
		compute_key_1(sections, batch->key);
		return true;
	}
	if (strncmp(heading.data, HEADING_2, strlen(HEADING_2)) != 0)
		return false;
	batch->received = strtoll(heading.data + strlen(HEADING_2), &key, 10);
	return end - key == 1 + KEY_CHARACTERS &&
		   pg_b64_decode(key + 1, KEY_CHARACTERS, (void *) batch->key,
						 BATCH_KEY_BYTES) == BATCH_KEY_BYTES;
}

static bool
take_line(Str *rest, Str *line)
{
	const char *end = memchr(rest->data, '\n', rest->len);

	if (end == NULL)
		return false;
	*line = (Str){rest->data, end - rest->data};
	*rest = (Str){end + 1, rest->len - line->len - 1};
	return true;
}

bool
spool_file_decode(Batch *batch, Str encoded, Refusal *refusal)
{
	StringInfo all = &batch->files;
	int64 room = MAX_SPOOLED_BYTES;
	Sections sections;
	Str heading;

	if (!unpack_body(encoded, "zstd", all, &room, refusal))
		return false;
	sections.files = str_of_buffer(all);
	if (!take_line(&sections.files, &heading) ||
		!take_line(&sections.files, &sections.parts) ||
		!take_line(&sections.files, &sections.spans) ||
		!read_heading(batch, heading, &sections))
		return unknown_format(refusal);

	/* The request has been accepted, so today's --max-size does not apply. */
	batch->room = PG_INT64_MAX;
	if (!read_sections(batch, &sections, refusal))
		return false;
	all->len = (int) sections.files.len;
	memmove(all->data, sections.files.data, all->len + 1);
	return true;
}
