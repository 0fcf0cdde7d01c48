/*
 * sentry/read.c
 *		Reads Sentry's sample format, versions 1 and 2, and so the text form.
 *
 * The versions differ in how a sample gives its time, so that decides and
 * "version" is just metadata.  This file finds the parts of the document and
 * then ties them together.
 */
#include "formats/reader.h"

#include "formats/sentry/document.h"
#include "formats/sentry/images.h"
#include "model/timeline.h"

#define UTF8_BOM STR("\xEF\xBB\xBF")

static int
find_part(Str key)
{
	for (int part = 0; part < SENTRY_PART_COUNT; part++)
	{
		if (str_equal(key, str_of(sentry_part_keys[part])))
			return part;
	}
	return -1;
}

static void __attribute__((noreturn))
other_format(const char *place, const char *which)
{
	input_error(ERRCODE_FEATURE_NOT_SUPPORTED, "sentry", place,
				"this is %s, not the sample format", which);
}

/* Reads "profile".  Its other members stay in the metadata, under that key. */
static void
read_profile_object(JsonCursor *c, SentryDocument *doc, JsonObject *meta)
{
	JsonObject rest = {0};
	StringId rest_id;
	int in_order = 0; /* how many parts have come in their order */

	if (json_peek(c) == TOKEN_STRING)
		other_format("$.profile", "Sentry's format from before version 1, or "
								  "Android's, with the profile in a string");
	if (doc->root)
		json_fail(c, "the key occurs twice");
	doc->root = "$.profile";
	json_enter_object(c);
	while (json_next_key(c))
	{
		int part = find_part(json_key(c));

		in_order += part == in_order;
		if (part >= 0)
			read_sentry_part(c, doc, part);
		else
			json_object_take(&rest, c);
	}
	doc->has_written_order &= in_order == SENTRY_PART_COUNT;
	rest_id = profile_object(doc->p, &rest);
	if (rest_id != NO_STRING)
		json_object_add(meta, STR("profile"), string_at(doc->p, rest_id));
}

/* Parts at the top level are the profile, unless there is a "profile" too. */
static void
read_bare_parts(SentryDocument *doc, const Str *bare, JsonObject *meta)
{
	bool wrapped = doc->root != NULL;

	if (!wrapped)
		doc->root = "$";
	for (int part = 0; part < SENTRY_PART_COUNT; part++)
	{
		const char *key = sentry_part_keys[part];
		JsonCursor *c;

		if (bare[part].data == NULL)
			continue;
		if (wrapped)
		{
			json_object_add(meta, str_of(key), bare[part]);
			continue;
		}
		c = json_open(bare[part], "sentry", psprintf("$.%s", key));
		read_sentry_part(c, doc, part);
		json_close(c);
	}
}

static void
read_document(Str text, SentryDocument *doc)
{
	JsonCursor *c = json_open(text, "sentry", "$");
	Str bare[SENTRY_PART_COUNT] = {0};
	JsonObject meta = {0};
	StringInfo previous = makeStringInfo();

	doc->has_written_order = true;
	json_enter_object(c);
	while (json_next_key(c))
	{
		int part = find_part(json_key(c));

		if (doc->root ||
			(!json_key_is(c, "profile") &&
			 str_compare(json_key(c), str_of_buffer(previous)) < 0))
			doc->has_written_order = false;
		resetStringInfo(previous);
		append_str(previous, json_key(c));

		if (part >= 0 && bare[part].data)
			json_fail(c, "the key occurs twice");
		else if (part >= 0)
			bare[part] = json_skip(c);
		else if (json_key_is(c, "profile"))
			read_profile_object(c, doc, &meta);
		else if (json_key_is(c, EXTRA_KEY))
			read_sentry_extra(c, doc);
		else
			json_object_take(&meta, c);
	}
	json_close(c);
	doc->has_written_order &= doc->root != NULL;
	read_bare_parts(doc, bare, &meta);
	doc->p->meta = profile_object(doc->p, &meta);
}

static void
require_parts(const SentryDocument *doc)
{
	Str meta = string_at(doc->p, doc->p->meta);

	for (int part = 0; part < PART_THREADS; part++)
	{
		if (doc->seen[part])
			continue;
		if (json_member(meta, STR("sampled_profile")).data)
			other_format("$.sampled_profile", "Android's trace format");
		sentry_fail(doc->root, "there is no \"%s\" array",
					sentry_part_keys[part]);
	}
}

static char *
sample_path(const SentryDocument *doc, uint32 sample)
{
	return psprintf("%s.samples[%u]", doc->root, sample);
}

static uint32 *
resolve_threads(SentryDocument *doc)
{
	Profile *p = doc->p;
	uint32 *numbers = new_array(uint32, doc->threads.count + 1);

	for (uint32 i = 0; i < doc->threads.count; i++)
	{
		const Thread *thread = &doc->threads.items[i];

		CHECK_FOR_INTERRUPTS();
		/*
		 * Check the id's length only now.  A key that stands for a thread with
		 * a scope may be longer than an id.
		 */
		profile_name(p, string_at(p, thread->id));
		numbers[i + 1] = profile_thread(p, thread->id, thread->scope);
		p->threads.items[numbers[i + 1]] = *thread;
	}
	return numbers;
}

static void
resolve_indexes(SentryDocument *doc)
{
	Profile *p = doc->p;
	uint32 *threads = resolve_threads(doc);
	uint32 stacks;

	resolve_sentry_stacks(doc);
	VECTOR_FREE(doc->waiting_frames);
	stacks = doc->stacks.count;
	if (!doc->has_extra_key && !doc->has_written_order)
		sentry_place_stacks(p, doc->stacks.items, stacks);
	for (uint32 i = 0; i < p->samples.count; i++)
	{
		Sample *sample = &p->samples.items[i];

		CHECK_FOR_INTERRUPTS();
		if (sample->stack >= stacks)
			sentry_fail(psprintf("%s.stack_id", sample_path(doc, i)),
						"stack %u is out of range: \"stacks\" has length %u",
						sample->stack, stacks);
		sample->stack = doc->stacks.items[sample->stack];
		sample->thread = threads[sample->thread];
	}
	for (uint32 i = 0; i < p->links.count; i++)
	{
		TraceLink *link = &p->links.items[i];

		if (link->stack >= stacks)
			sentry_fail(psprintf("$." EXTRA_KEY ".traces[%u].stack_id", i),
						"stack %u is out of range", link->stack);
		link->stack = doc->stacks.items[link->stack];
		link->thread = threads[link->thread];
	}
}

static void
derive_times_and_weights(SentryDocument *doc)
{
	Profile *p = doc->p;
	int64 start;

	if (doc->weights.count > 0)
		sentry_fail(sample_path(doc, 0), "there are weights, but \"" EXTRA_KEY
										 "\" names no metrics");
	for (uint32 i = 0; i < p->samples.count; i++)
	{
		if (p->samples.items[i].offset == NO_TIME)
			sentry_fail(sample_path(doc, i),
						"the sample has neither \"elapsed_since_start_ns\" nor "
						"\"timestamp\"");
	}
	if (doc->absolute_times)
	{
		start = timeline_first_offset(p);
		timeline_shift(p, start);
	}
	else if (!sentry_start(string_at(p, p->meta), &start))
		sentry_fail("$.timestamp", "expected an RFC 3339 time or Unix seconds, "
								   "between the years 1824 and 2116");
	profile_set_extent(p, start, timeline_weigh_ticks(p));
}

/* Without samples of its own, a profile lists each stack as a bare sample. */
static void
apply_stated_weights(SentryDocument *doc)
{
	Profile *p = doc->p;
	const int64 *weight = doc->weights.items;

	if (p->samples.count > 0 && doc->weights_per_sample != p->metrics.count)
		sentry_fail(sample_path(doc, 0), "expected %u weights, one per metric",
					p->metrics.count);
	if (doc->absolute_times && p->extent.start == NO_TIME)
		sentry_fail("$." EXTRA_KEY, "there is no \"start_ns\"");

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		Sample *sample = &p->samples.items[i];

		CHECK_FOR_INTERRUPTS();
		if (doc->absolute_times && sample->offset != NO_TIME)
			sample->offset -= p->extent.start;
		else if (sample->offset != NO_TIME)
			sample->offset -= doc->elapsed_at_start;
		if (p->detail == DETAIL_STACKS &&
			(sample->offset != NO_TIME || sample->labels != NO_STRING ||
			 sample->trace_id != TRACE_ID_UNSTATED))
			sentry_fail(sample_path(doc, i),
						"expected only a stack and weights");
		for (uint32 m = 0; m < p->metrics.count; m++)
			profile_weigh_sample(p, i, m, *weight++);
	}
	if (p->detail == DETAIL_STACKS)
	{
		if (p->threads.count > 1)
			sentry_fail(doc->root, "a profile without samples has no threads");
		p->samples.count = 0;
	}
}

/* The encoder would refuse these too, but could not name the sample. */
static void
check_sample_times(const SentryDocument *doc)
{
	const Profile *p = doc->p;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		if (!offset_in_range(p, p->samples.items[i].offset))
			input_error(ERRCODE_DATETIME_FIELD_OVERFLOW, "sentry",
						sample_path(doc, i), "the time is out of range");
	}
}

/*
 * What to add to a sample's offset before looking for its transaction.
 *
 * A filter by time moves a profile's start, but the transactions in its
 * metadata still count from the document's timestamp.  In dumps of version 1.0,
 * the samples of such a profile count from the moved start.  Later dumps have
 * EXTRA_ELAPSED_AT_START, and state each trace id that the offset alone would
 * get wrong, so this is 0 for them.
 */
static int64
transaction_shift(const SentryDocument *doc)
{
	const Profile *p = doc->p;
	int64 timestamp;

	if (!doc->stated || !doc->relative_times || doc->elapsed_at_start != 0 ||
		p->extent.start == NO_TIME ||
		!sentry_start(string_at(p, p->meta), &timestamp) ||
		timestamp == NO_TIME)
		return 0;
	return p->extent.start - timestamp;
}

static void
derive_trace_ids(Profile *p, int64 shift)
{
	Transactions *transactions = sentry_transactions(p);
	Str previous = NO_STR;
	StringId id = NO_STRING;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		Sample *sample = &p->samples.items[i];
		Sample shifted = *sample;
		Str trace_id;

		CHECK_FOR_INTERRUPTS();
		if (sample->trace_id != TRACE_ID_UNSTATED)
			continue;
		if (shifted.offset != NO_TIME)
			shifted.offset += shift;
		trace_id = sentry_trace_id(transactions, &shifted);
		if (trace_id.data && trace_id.data != previous.data)
		{
			id = profile_name(p, trace_id);
			previous = trace_id;
		}
		sample->trace_id = trace_id.data ? id : NO_STRING;
	}
}

Profile *
read_sentry(Str text)
{
	SentryDocument doc = {.p = profile_create(FORMAT_SENTRY, DETAIL_TIMELINE)};

	check_limit(text.len, MAX_INPUT_BYTES, "size in bytes of the input");
	if (str_starts_with(text, UTF8_BOM))
		text = (Str){text.data + UTF8_BOM.len, text.len - UTF8_BOM.len};

	read_document(text, &doc);
	require_parts(&doc);
	resolve_indexes(&doc);
	if (doc.stated)
		apply_stated_weights(&doc);
	else
		derive_times_and_weights(&doc);
	check_sample_times(&doc);
	derive_trace_ids(doc.p, transaction_shift(&doc));
	return doc.p;
}
