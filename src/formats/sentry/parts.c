/*
 * sentry/parts.c
 *		The frames, stacks, samples and threads of the sample format.
 */
#include "formats/sentry/document.h"

#include "formats/sentry/frame.h"

/* For sizing the hash tables: bytes of a whole document for each frame. */
#define USUAL_BYTES_PER_FRAME 320
#define MAX_EXPECTED_FRAMES 4096

static inline uint32
checked_index(const JsonCursor *c, int64 index)
{
	if (index < 0 || index > PG_INT32_MAX)
		json_fail(c, "index %lld is out of range", (long long) index);
	return (uint32) index;
}

uint32
read_sentry_index(JsonCursor *c)
{
	return checked_index(c, json_read_integer(c));
}

int64
read_sentry_time(JsonCursor *c, int scale)
{
	int64 time = json_read_scaled(c, scale);

	if (!time_in_range(time))
		json_fail(c, "the time is out of range");
	return time;
}

/* Threads count from 1 here too, and an empty id is no thread. */
static uint32
thread_by_key(SentryDocument *doc, Str key)
{
	uint32 number;

	if (key.len == 0)
		return NO_THREAD;
	number = dict_add(&doc->thread_keys, key.data, key.len);
	if (number == doc->threads.count)
	{
		Thread thread = {.id = profile_string(doc->p, key)};

		VECTOR_PUSH(doc->threads) = thread;
	}
	return number + 1;
}

/*
 * A sampler visits the threads in the same order at each tick, so the next
 * thread is tried before the hash table.
 */
uint32
read_sentry_thread_id(JsonCursor *c, SentryDocument *doc)
{
	uint32 next = doc->last_thread < doc->threads.count ? doc->last_thread : 0;
	Str key;

	if (json_accept_null(c))
		return NO_THREAD;
	key = json_read_text(c);
	if (next < doc->threads.count &&
		str_equal(doc->thread_keys.keys.items[next], key))
		doc->last_thread = next + 1;
	else
		doc->last_thread = thread_by_key(doc, key);
	return doc->last_thread;
}

static void
read_frames(JsonCursor *c, SentryDocument *doc)
{
	uint32 expected =
		Min(json_bytes_left(c) / USUAL_BYTES_PER_FRAME, MAX_EXPECTED_FRAMES);

	dict_reserve(&doc->p->frames, expected);
	dict_reserve(&doc->p->strings, 2 * expected);
	json_enter_array(c);
	while (json_next_element(c))
	{
		uint32 frame = read_sentry_frame(c, doc->p, &doc->scratch);

		VECTOR_PUSH(doc->frames) = frame;
	}
}

/*
 * Adds the stack in waiting_frames[from] up to [to], which is leaf first.  Its
 * callers are mostly those of the stack before, and those need no lookup.
 */
static void
add_stack(SentryDocument *doc, uint32 from, uint32 to)
{
	uint32 stack = ROOT;

	CHECK_FOR_INTERRUPTS();
	while (doc->last_path.count < to - from)
		VECTOR_PUSH(doc->last_path) = ROOT;
	for (uint32 *node = doc->last_path.items; to-- > from; stack = *node++)
	{
		uint32 frame = doc->waiting_frames.items[to];

		if (frame >= doc->frames.count)
			sentry_fail(psprintf("%s.stacks[%u][%u]", doc->root,
								 doc->stacks.count, to - from),
						"frame %u is out of range: \"frames\" has length %u",
						frame, doc->frames.count);
		frame = doc->frames.items[frame];
		if (*node == ROOT ||
			!tree_is_child(&doc->p->stacks, *node, stack, frame))
			*node = profile_call(doc->p, stack, frame);
	}
	VECTOR_PUSH(doc->stacks) = stack;
}

void
resolve_sentry_stacks(SentryDocument *doc)
{
	const uint32 *ends = doc->waiting_ends.items;

	for (uint32 i = 0; i < doc->waiting_ends.count; i++)
		add_stack(doc, i > 0 ? ends[i - 1] : 0, ends[i]);
	doc->waiting_frames.count = doc->waiting_ends.count = 0;
}

/* If the frames came first, each stack is resolved as soon as it is read. */
static void
read_stacks(JsonCursor *c, SentryDocument *doc)
{
	json_enter_array(c);
	while (json_next_element(c))
	{
		uint32 from = doc->waiting_frames.count;

		json_enter_array(c);
		while (json_next_element(c))
		{
			int64 run[JSON_INTEGER_RUN];
			uint32 count = json_read_integers(c, run);

			for (uint32 i = 0; i < count; i++)
				VECTOR_PUSH(doc->waiting_frames) = checked_index(c, run[i]);
			check_limit(doc->waiting_frames.count - from, MAX_STACK_DEPTH,
						"stack depth");
		}
		VECTOR_PUSH(doc->waiting_ends) = doc->waiting_frames.count;
		if (doc->seen[PART_FRAMES])
			resolve_sentry_stacks(doc);
	}
}

static void
read_weights(JsonCursor *c, SentryDocument *doc)
{
	json_enter_array(c);
	while (json_next_element(c))
	{
		int64 weight = json_read_integer(c);

		VECTOR_PUSH(doc->weights) = weight;
	}
}

static void
read_labels(JsonCursor *c, JsonObject *labels)
{
	json_enter_object(c);
	while (json_next_key(c))
		json_object_take(labels, c);
}

/*
 * If a sample has both a timestamp and an elapsed time, the timestamp is kept
 * as a label.
 */
static void
settle_time(JsonCursor *c, SentryDocument *doc, Sample *sample, int64 timestamp)
{
	if (sample->offset != NO_TIME)
	{
		doc->relative_times = true;
		if (timestamp != NO_TIME)
			json_object_add(&doc->scratch, STR("timestamp"),
							str_of(psprintf("%llde-9", (long long) timestamp)));
	}
	else if (timestamp != NO_TIME)
	{
		doc->absolute_times = true;
		sample->offset = timestamp;
	}
	if (doc->absolute_times && doc->relative_times)
		json_fail(c, "some samples have a \"timestamp\", and others an "
					 "\"elapsed_since_start_ns\"");
}

static void
read_sample(JsonCursor *c, SentryDocument *doc)
{
	Sample sample = {NO_TIME, NOT_FOUND, NO_THREAD, TRACE_ID_UNSTATED};
	int64 timestamp = NO_TIME;
	uint32 weights = doc->weights.count;

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "stack_id"))
			sample.stack = read_sentry_index(c);
		else if (json_key_is(c, "thread_id"))
			sample.thread = read_sentry_thread_id(c, doc);
		else if (json_key_is(c, "elapsed_since_start_ns"))
			sample.offset =
				json_accept_null(c) ? NO_TIME : read_sentry_time(c, 0);
		else if (json_key_is(c, "timestamp"))
			timestamp = json_accept_null(c) ? NO_TIME : read_sentry_time(c, 9);
		else if (json_key_is(c, "trace_id"))
			sample.trace_id = json_accept_null(c)
								  ? NO_STRING
								  : profile_name(doc->p, json_read_text(c));
		else if (json_key_is(c, EXTRA_WEIGHTS))
			read_weights(c, doc);
		else if (json_key_is(c, EXTRA_LABELS))
			read_labels(c, &doc->scratch);
		else
			json_object_take(&doc->scratch, c);
	}
	if (sample.stack == NOT_FOUND)
		json_fail(c, "the sample has no \"stack_id\"");

	weights = doc->weights.count - weights;
	if (doc->p->samples.count == 0)
		doc->weights_per_sample = weights;
	if (weights != doc->weights_per_sample)
		json_fail(c, "the sample has %u weights, but the first has %u", weights,
				  doc->weights_per_sample);
	settle_time(c, doc, &sample, timestamp);
	sample.labels = profile_object(doc->p, &doc->scratch);
	profile_add_sample(doc->p, sample);
}

static void
read_thread(JsonCursor *c, SentryDocument *doc, Thread *thread)
{
	Profile *p = doc->p;

	json_enter_object(c);
	while (json_next_key(c))
	{
		if (json_key_is(c, "name") && json_peek(c) == TOKEN_STRING)
		{
			thread->name = profile_name(p, json_read_string(c));
			if (thread->name == NO_STRING)
				json_object_add_string(&doc->scratch, STR("name"), NO_STR);
		}
		else if (json_key_is(c, EXTRA_THREAD_ID))
		{
			thread->id = profile_name(p, json_read_text(c));
			if (thread->id == NO_STRING)
				json_fail(c, "the thread id is empty");
		}
		else if (json_key_is(c, EXTRA_THREAD_SCOPE))
			thread->scope = profile_name(p, json_read_text(c));
		else
			json_object_take(&doc->scratch, c);
	}
	thread->attributes = profile_object(p, &doc->scratch);
	if (thread->name != NO_STRING &&
		json_member(string_at(p, thread->attributes), STR("name")).data)
		json_fail(c, "the thread has two names");
}

static void
read_threads(JsonCursor *c, SentryDocument *doc)
{
	if (json_accept_null(c))
		return;
	json_enter_object(c);
	while (json_next_key(c))
	{
		uint32 number = thread_by_key(doc, json_key(c));
		Thread *thread;

		if (number == NO_THREAD)
			json_fail(c, "the thread id is empty");
		thread = &doc->threads.items[number - 1];
		*thread = (Thread){.id = profile_string(doc->p, json_key(c))};
		if (!json_accept_null(c))
			read_thread(c, doc, thread);
	}
}

void
read_sentry_part(JsonCursor *c, SentryDocument *doc, SentryPart part)
{
	if (doc->seen[part])
		json_fail(c, "the key occurs twice");
	doc->seen[part] = true;
	switch (part)
	{
		case PART_FRAMES:
			read_frames(c, doc);
			break;
		case PART_STACKS:
			read_stacks(c, doc);
			break;
		case PART_SAMPLES:
			json_enter_array(c);
			while (json_next_element(c))
				read_sample(c, doc);
			break;
		case PART_THREADS:
			read_threads(c, doc);
			break;
	}
}
