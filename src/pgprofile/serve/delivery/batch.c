/*
 * batch.c
 *		What one request asks to have stored, whatever its protocol.
 *
 * Encoded, a batch is one zstd frame with a checksum, of these lines:
 *
 *		pgprofile spool 1 RECEIVED
 *		[the parts]
 *		[the spans]
 *		the files, to the end
 */
#include "pgprofile/serve/delivery/batch.h"

#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zstd.h>

#include "mb/pg_wchar.h"

#include "pgprofile/serve/config.h"

#define HEADING "pgprofile spool 1 "

/* Above any --max-size: the server that wrote a file may have had another. */
#define MAX_ENCODED_BYTES (300 * 1024 * 1024)

void
batch_init(Batch *batch, int64 received)
{
	*batch = (Batch){.received = received, .room = config.max_bytes};
	initStringInfo(&batch->parts);
	initStringInfo(&batch->spans);
	initStringInfo(&batch->files);
	appendStringInfoString(&batch->parts, "[]");
	appendStringInfoString(&batch->spans, "[]");
}

void
batch_free(Batch *batch)
{
	pfree(batch->parts.data);
	pfree(batch->spans.data);
	pfree(batch->files.data);
}

static bool
is_empty_array(const StringInfoData *array)
{
	return array->len == strlen("[]");
}

bool
batch_is_empty(const Batch *batch)
{
	return is_empty_array(&batch->parts) && is_empty_array(&batch->spans);
}

bool
batch_add_file(Batch *batch, Bytes content, Place *place, Refusal *refusal)
{
	place->start = batch->files.len;
	if (!unpack_file(content, &batch->files, &batch->room, refusal))
		return false;
	place->length = batch->files.len - place->start;
	return true;
}

bool
batch_add_mark(Batch *batch, Bytes mark, Refusal *refusal)
{
	if (!take_room(&batch->room, mark.length, refusal))
		return false;
	if (mark.length > 0)
		appendBinaryStringInfo(&batch->files, mark.data, mark.length);
	return true;
}

static int
append_text(const char *text, size_t length, void *buffer)
{
	appendBinaryStringInfo(buffer, text, length);
	return 0;
}

/* Takes over the element, which is NULL if json_pack() met invalid UTF-8. */
static bool
append_element(Batch *batch, StringInfo array, json_t *element,
			   Refusal *refusal)
{
	int before = array->len;

	if (element == NULL)
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "a service, kind or format is not valid UTF-8");
	if (is_empty_array(array))
		array->len--;
	else
		array->data[array->len - 1] = ',';

	/* Sorted, because Go's agents list their tags in any order. */
	json_dump_callback(element, append_text, array,
					   JSON_COMPACT | JSON_SORT_KEYS);
	json_decref(element);
	appendStringInfoChar(array, ']');
	return take_room(&batch->room, array->len - before, refusal);
}

static bool
check_name(const char *what, const char *name, Refusal *refusal)
{
	if (name == NULL || (*name != '\0' && strlen(name) <= MAX_SERVICE_BYTES))
		return true;
	return refuse(refusal, MHD_HTTP_BAD_REQUEST,
				  "the name of a %s must have 1 to %d bytes", what,
				  MAX_SERVICE_BYTES);
}

bool
batch_add_part(Batch *batch, const Part *part, Refusal *refusal)
{
	if (!check_name("service", part->service, refusal) ||
		!check_name("kind", part->kind, refusal))
		return false;
	if (++batch->part_count > MAX_BATCH_PROFILES)
		return refuse(refusal, MHD_HTTP_CONTENT_TOO_LARGE,
					  "the request has more than %d profiles",
					  MAX_BATCH_PROFILES);
	if (part->tags && json_dumpb(part->tags, NULL, 0, 0) > MAX_TAGS_BYTES)
		return refuse(refusal, MHD_HTTP_CONTENT_TOO_LARGE,
					  "the tags of a profile have more than %d bytes",
					  MAX_TAGS_BYTES);

	/* clang-format off */
	return append_element(batch, &batch->parts, json_pack(
		"{ss* s[ii] s[ii] ss* ss* ss* so* sO* sO*}",
		"reading", part->reading,
		"file", part->file.start, part->file.length,
		"earlier", part->earlier.start, part->earlier.length,
		"format", part->format,
		"service", part->service,
		"kind", part->kind,
		"at", part->at ? json_integer(part->at / 1000) : NULL,
		"tags", part->tags,
		"labels", part->labels), refusal);
	/* clang-format on */
}

bool
batch_add_span(Batch *batch, const RootSpan *span, Refusal *refusal)
{
	if (!check_name("service", span->service, refusal))
		return false;

	/* clang-format off */
	return append_element(batch, &batch->spans, json_pack(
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
				"environment", span->environment), refusal);
	/* clang-format on */
}

bool
is_text(Bytes bytes)
{
	return pg_encoding_verifymbstr(PG_UTF8, bytes.data, bytes.length) ==
		   bytes.length;
}

bool
set_tag(json_t *tags, Bytes name, Bytes value, Refusal *refusal)
{
	if (name.length + value.length > MAX_TAGS_BYTES)
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "a tag has more than %d bytes", MAX_TAGS_BYTES);
	if (name.length == 0)
		return refuse(refusal, MHD_HTTP_BAD_REQUEST, "a tag has no name");
	if (!is_text(name) || !is_text(value))
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "the tag \"%.*s\" is not valid UTF-8 text",
					  (int) name.length, name.data);
	json_object_setn_new(tags, name.data, name.length,
						 json_stringn(value.data, value.length));
	return json_object_size(tags) <= MAX_TAGS ||
		   refuse(refusal, MHD_HTTP_BAD_REQUEST,
				  "a profile has more than %d tags", MAX_TAGS);
}

void
batch_key(const Batch *batch, char key[BATCH_KEY_BYTES])
{
	const StringInfoData *pieces[] = {&batch->parts, &batch->spans,
									  &batch->files};
	XXH128_canonical_t hashes[lengthof(pieces)];

	for (size_t i = 0; i < lengthof(pieces); i++)
		XXH128_canonicalFromHash(&hashes[i],
								 XXH3_128bits(pieces[i]->data, pieces[i]->len));
	XXH128_canonicalFromHash((XXH128_canonical_t *) key,
							 XXH3_128bits(hashes, sizeof(hashes)));
}

void
batch_encode(const Batch *batch, StringInfo out)
{
	ZSTD_CCtx *context = ZSTD_createCCtx();
	StringInfoData plain;
	size_t size;

	if (context == NULL)
		pg_fatal("out of memory");
	initStringInfo(&plain);
	appendStringInfo(&plain, HEADING "%lld\n%s\n%s\n",
					 (long long) batch->received, batch->parts.data,
					 batch->spans.data);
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

/* Moves a line from the buffer's cursor into another buffer. */
static bool
take_line(StringInfo from, StringInfo line)
{
	const char *start = from->data + from->cursor;
	const char *end = memchr(start, '\n', from->len - from->cursor);

	if (end == NULL)
		return false;
	resetStringInfo(line);
	appendBinaryStringInfo(line, start, end - start);
	from->cursor += line->len + 1;
	return true;
}

bool
batch_decode(Batch *batch, Bytes encoded, Refusal *refusal)
{
	StringInfo all = &batch->files;
	int64 room = MAX_ENCODED_BYTES;

	if (!unpack_body(encoded, "zstd", all, &room, refusal))
		return false;
	if (strncmp(all->data, HEADING, strlen(HEADING)) != 0 ||
		!take_line(all, &batch->parts) || !take_line(all, &batch->parts) ||
		!take_line(all, &batch->spans))
		return refuse(refusal, MHD_HTTP_UNPROCESSABLE_CONTENT,
					  "it is not a spool file of this version");
	batch->received = strtoll(all->data + strlen(HEADING), NULL, 10);
	all->len -= all->cursor;
	memmove(all->data, all->data + all->cursor, all->len + 1);
	return true;
}
