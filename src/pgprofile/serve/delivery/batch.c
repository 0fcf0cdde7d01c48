/*
 * batch.c
 *		What one request asks to have stored, whatever its protocol.
 */
#include "pgprofile/serve/delivery/batch.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "mb/pg_wchar.h"
#include "port/pg_bswap.h"

#include "pgprofile/serve/config.h"

/*
 * The room that a part or a span takes besides its strings.  It covers the
 * struct, and the names and numbers that stand for it in a spool file.
 */
#define ELEMENT_BYTES 160

const char *const snapshots_names[SNAPSHOTS_COUNT] = {
	[SNAPSHOTS_IN_FILES] = "files",
	[SNAPSHOTS_OF_STREAM] = "stream",
	[SNAPSHOTS_OF_TARGET] = "target",
};

void
batch_init(Batch *batch, int64 received)
{
	*batch = (Batch){.received = received,
					 .limit = config.max_bytes,
					 .room = config.max_bytes};
	initStringInfo(&batch->files);
	batch->omission = pg_malloc0(sizeof(Omission));
}

void
batch_free(Batch *batch)
{
	pfree(batch->files.data);
	pg_free(batch->parts);
	pg_free(batch->spans);
	pg_free(batch->omission);
	simple_string_list_destroy(&batch->strings);
}

bool
batch_is_empty(const Batch *batch)
{
	return batch->part_count == 0 && batch->span_count == 0;
}

bool
batch_add_file(Batch *batch, Str content, Place *place, Refusal *refusal)
{
	place->start = batch->files.len;
	if (!unpack_file(content, &batch->files, &batch->room, refusal))
		return false;
	place->length = batch->files.len - place->start;
	return true;
}

bool
batch_add_bytes(Batch *batch, Str content, Place *place, Refusal *refusal)
{
	if (!take_room(&batch->room, content.len, refusal))
		return false;
	*place = (Place){batch->files.len, (int) content.len};
	append_str(&batch->files, content);
	return true;
}

bool
batch_add_mark(Batch *batch, Str mark, Refusal *refusal)
{
	Place unused;

	return batch_add_bytes(batch, mark, &unused, refusal);
}

/* Makes room for one more element.  The array doubles at each power of two. */
static void *
grow(void *array, int count, size_t size)
{
	if ((count & (count - 1)) != 0)
		return array;
	return pg_realloc(array, Max(count, 1) * size * 2);
}

static const char *
copy_string(Batch *batch, const char *text)
{
	simple_string_list_append(&batch->strings, text);
	return batch->strings.tail->val;
}

/* At least the size of this text in a spool file, where it is escaped. */
static size_t
escaped_size(const char *text)
{
	size_t size = 0;

	for (const char *c = text; *c != '\0'; c++)
	{
		if ((unsigned char) *c < ' ')
			size += strlen("\\u0000");
		else
			size += *c == '"' || *c == '\\' ? 2 : 1;
	}
	return size;
}

/* Replaces a string, which may be NULL, with a copy that the batch owns. */
static bool
keep_text(Batch *batch, const char **text, Refusal *refusal)
{
	if (*text == NULL)
		return true;
	if (!is_text(str_of(*text)))
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "a service, kind or format is not valid UTF-8");
	*text = copy_string(batch, *text);
	return take_room(&batch->room, escaped_size(*text), refusal);
}

/* The keys are sorted, because Go's agents list their tags in any order. */
static bool
keep_json(Batch *batch, const json_t *value, const char **text,
		  Refusal *refusal)
{
	char *dumped;

	if (value == NULL)
		return true;
	dumped = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS);
	if (dumped == NULL)
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "tags or labels are not a JSON object");
	*text = copy_string(batch, dumped);
	free(dumped);
	return take_room(&batch->room, strlen(*text), refusal);
}

bool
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
	BatchPart kept = {.reading = part->reading,
					  .file = part->file,
					  .earlier = part->earlier,
					  .at = part->at,
					  .format = part->format,
					  .service = part->service,
					  .kind = part->kind,
					  .snapshots = part->snapshots};

	if (!check_name("service", part->service, refusal) ||
		!check_name("kind", part->kind, refusal))
		return false;
	if (batch->part_count == MAX_BATCH_PROFILES)
		return refuse(refusal, MHD_HTTP_CONTENT_TOO_LARGE,
					  "the request has more than %d profiles",
					  MAX_BATCH_PROFILES);
	if (part->tags && json_dumpb(part->tags, NULL, 0, 0) > MAX_TAGS_BYTES)
		return refuse(refusal, MHD_HTTP_CONTENT_TOO_LARGE,
					  "the tags of a profile have more than %d bytes",
					  MAX_TAGS_BYTES);
	if (!take_room(&batch->room, ELEMENT_BYTES, refusal) ||
		!keep_text(batch, &kept.format, refusal) ||
		!keep_text(batch, &kept.service, refusal) ||
		!keep_text(batch, &kept.kind, refusal) ||
		!keep_json(batch, part->tags, &kept.tags, refusal) ||
		!keep_json(batch, part->labels, &kept.labels, refusal) ||
		!keep_json(batch, part->stated, &kept.stated, refusal))
		return false;
	batch->parts = grow(batch->parts, batch->part_count, sizeof(kept));
	batch->parts[batch->part_count++] = kept;
	return true;
}

bool
batch_add_span(Batch *batch, const RootSpan *span, Refusal *refusal)
{
	RootSpan kept = *span;
	const char **texts[] = {&kept.service,	 &kept.trace_id, &kept.span_id,
							&kept.name,		 &kept.op,		 &kept.profiler_id,
							&kept.thread_id, &kept.release,	 &kept.environment};

	if (!check_name("service", span->service, refusal) ||
		!take_room(&batch->room, ELEMENT_BYTES, refusal))
		return false;
	for (size_t i = 0; i < lengthof(texts); i++)
	{
		if (!keep_text(batch, texts[i], refusal))
			return false;
	}
	batch->spans = grow(batch->spans, batch->span_count, sizeof(kept));
	batch->spans[batch->span_count++] = kept;
	return true;
}

bool
is_text(Str bytes)
{
	return pg_encoding_verifymbstr(PG_UTF8, bytes.data, bytes.len) == bytes.len;
}

bool
set_tag(json_t *tags, Str name, Str value, Refusal *refusal)
{
	if (name.len + value.len > MAX_TAGS_BYTES)
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "a tag has more than %d bytes", MAX_TAGS_BYTES);
	if (name.len == 0)
		return refuse(refusal, MHD_HTTP_BAD_REQUEST, "a tag has no name");
	if (!is_text(name) || !is_text(value))
		return refuse(refusal, MHD_HTTP_BAD_REQUEST,
					  "the tag \"%.*s\" is not valid UTF-8 text",
					  (int) name.len, name.data);
	json_object_setn_new(tags, name.data, name.len,
						 json_stringn(value.data, value.len));
	return json_object_size(tags) <= MAX_TAGS ||
		   refuse(refusal, MHD_HTTP_BAD_REQUEST,
				  "a profile has more than %d tags", MAX_TAGS);
}

/* In one byte order, since servers of any architecture may share a store. */
static void
hash_number(XXH3_state_t *state, int64 number)
{
	uint64 bytes = pg_hton64(number);

	XXH3_128bits_update(state, &bytes, sizeof(bytes));
}

/* With its length, so that no two lists of strings give the same bytes. */
static void
hash_text(XXH3_state_t *state, const char *text)
{
	hash_number(state, text ? (int64) strlen(text) : -1);
	if (text)
		XXH3_128bits_update(state, text, strlen(text));
}

static void
hash_part(XXH3_state_t *state, const BatchPart *part)
{
	hash_number(state, part->reading);
	hash_number(state, part->file.start);
	hash_number(state, part->file.length);
	hash_number(state, part->earlier.start);
	hash_number(state, part->earlier.length);
	hash_number(state, part->at);
	hash_text(state, part->format);
	hash_text(state, part->service);
	hash_text(state, part->kind);
	hash_text(state, part->tags);
	hash_text(state, part->labels);
	hash_text(state, part->stated);
	hash_number(state, part->snapshots);
}

static void
hash_span(XXH3_state_t *state, const RootSpan *span)
{
	hash_text(state, span->service);
	hash_text(state, span->trace_id);
	hash_text(state, span->span_id);
	hash_text(state, span->name);
	hash_number(state, span->start);
	hash_number(state, span->end);
	hash_text(state, span->op);
	hash_text(state, span->profiler_id);
	hash_text(state, span->thread_id);
	hash_text(state, span->release);
	hash_text(state, span->environment);
}

void
batch_key(const Batch *batch, char key[BATCH_KEY_BYTES])
{
	XXH3_state_t state;

	if (batch->has_key)
	{
		memcpy(key, batch->key, BATCH_KEY_BYTES);
		return;
	}
	XXH3_INITSTATE(&state);
	XXH3_128bits_reset(&state);
	hash_number(&state, batch->part_count);
	for (int i = 0; i < batch->part_count; i++)
		hash_part(&state, &batch->parts[i]);
	hash_number(&state, batch->span_count);
	for (int i = 0; i < batch->span_count; i++)
		hash_span(&state, &batch->spans[i]);
	XXH3_128bits_update(&state, batch->files.data, batch->files.len);
	XXH128_canonicalFromHash((XXH128_canonical_t *) key,
							 XXH3_128bits_digest(&state));
}
