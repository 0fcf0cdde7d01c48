/*
 * concat.c
 *		Joins profiles, keeping every sample.
 *
 * The earliest start is known only after the last part.  Until then, each
 * part's offsets count from its own start, and the Concat records which samples
 * and links belong to which part.
 */
#include "model/concat.h"

#include "json/object.h"
#include "model/summary.h"
#include "model/timeline.h"

typedef struct JoinedPart
{
	int64 start;
	uint32 sample_end;
	uint32 link_end;
} JoinedPart;

struct Concat
{
	Profile *whole;
	VECTOR(JoinedPart) parts;

	/* Not interned until the end, since each part may take a member away. */
	StringInfoData meta;
	JsonObject object; /* for reuse */
};

/* One part being copied, with maps from its ids to those of the whole. */
typedef struct Copy
{
	Profile *to;
	const Profile *from;
	JsonObject *object;
	StringId *strings; /* filled as needed */
	uint32 *stacks;
	uint32 *threads;
} Copy;

Concat *
concat_begin(void)
{
	Concat *concat = palloc0(sizeof(Concat));

	initStringInfo(&concat->meta);
	return concat;
}

static StringId
copy_string(Copy *copy, StringId id)
{
	if (id != NO_STRING && copy->strings[id] == NO_STRING)
		copy->strings[id] = profile_string(copy->to, string_at(copy->from, id));
	return copy->strings[id];
}

static void
copy_stacks(Copy *copy)
{
	const Profile *from = copy->from;
	uint32 *frames = new_array(uint32, from->frames.keys.count);

	for (uint32 i = 0; i < from->frames.keys.count; i++)
	{
		Frame frame = *frame_at(from, i);

		CHECK_FOR_INTERRUPTS();
		frame.name = copy_string(copy, frame.name);
		frame.file = copy_string(copy, frame.file);
		frame.module = copy_string(copy, frame.module);
		frame.abs_path = copy_string(copy, frame.abs_path);
		frame.attributes = copy_string(copy, frame.attributes);
		frames[i] = profile_frame(copy->to, frame);
	}
	copy->stacks = profile_copy_stacks(copy->to, &from->stacks, frames);
	pfree(frames);
}

/* The scope of threads that have none of their own. */
static Str
scope_in_meta(const Profile *p)
{
	Str meta = string_at(p, p->meta);
	Str scope = json_member_text(meta, STR("profiler_id"));

	return scope.len > 0 ? scope : json_member_text(meta, STR("event_id"));
}

/*
 * Where parts disagree about a thread, the least string wins, so that the order
 * of the parts does not matter.
 */
static void
keep_least(const Profile *p, StringId *kept, StringId other)
{
	if (other != NO_STRING &&
		(*kept == NO_STRING || compare_strings(p, other, *kept) < 0))
		*kept = other;
}

static StringId
without_name(Profile *p, JsonObject *object, StringId attributes)
{
	json_object_add_others(object, string_at(p, attributes), STR("name"));
	return profile_object(p, object);
}

/*
 * Likewise for attributes.  They are compared without "name" first, since
 * tidy_threads() may remove that member later.
 */
static void
keep_least_attributes(Copy *copy, StringId *kept, StringId other)
{
	StringId ours;
	StringId theirs;

	if (other == NO_STRING || other == *kept)
		return;
	if (*kept == NO_STRING)
	{
		*kept = other;
		return;
	}
	ours = without_name(copy->to, copy->object, *kept);
	theirs = without_name(copy->to, copy->object, other);
	if (ours == theirs)
		keep_least(copy->to, kept, other);
	else
	{
		keep_least(copy->to, &ours, theirs);
		if (ours == theirs)
			*kept = other;
	}
}

/*
 * In a single recording, a thread's own scope is unique only within that
 * recording, so the part's scope is put before it.  In a part that is itself a
 * concatenation, this has been done already.
 */
static StringId
scope_in_whole(Copy *copy, StringId own, StringId of_part)
{
	StringInfoData joined;
	StringId scope;

	if (own == NO_STRING)
		return of_part;
	if (of_part == NO_STRING || copy->from->extent.profiles > 1)
		return copy_string(copy, own);
	initStringInfo(&joined);
	append_str(&joined, string_at(copy->to, of_part));
	appendStringInfoChar(&joined, '/');
	append_str(&joined, string_at(copy->from, own));
	scope = profile_name(copy->to, str_of_buffer(&joined));
	pfree(joined.data);
	return scope;
}

static void
copy_threads(Copy *copy, Str last_resort)
{
	Profile *to = copy->to;
	Str in_meta = scope_in_meta(copy->from);
	StringId scope = profile_name(to, in_meta.len > 0 ? in_meta : last_resort);

	if (in_meta.data)
		str_free(in_meta);
	for (uint32 t = 1; t < copy->from->threads.count; t++)
	{
		const Thread *thread = &copy->from->threads.items[t];
		Thread *joined;

		CHECK_FOR_INTERRUPTS();
		copy->threads[t] =
			profile_thread(to, copy_string(copy, thread->id),
						   scope_in_whole(copy, thread->scope, scope));
		joined = &to->threads.items[copy->threads[t]];
		keep_least(to, &joined->name, copy_string(copy, thread->name));
		keep_least_attributes(copy, &joined->attributes,
							  copy_string(copy, thread->attributes));
	}
}

static void
copy_samples(Copy *copy)
{
	Profile *to = copy->to;
	const Profile *from = copy->from;
	uint32 first = to->samples.count;
	bool first_part = to->metrics.count == 0;

	for (uint32 i = 0; i < from->samples.count; i++)
	{
		Sample sample = from->samples.items[i];

		sample.stack = copy->stacks[sample.stack];
		sample.thread = copy->threads[sample.thread];
		sample.trace_id = copy_string(copy, sample.trace_id);
		sample.labels = copy_string(copy, sample.labels);
		profile_add_sample(to, sample);
	}
	for (uint32 m = 0; m < from->metrics.count; m++)
	{
		const Metric *metric = &from->metrics.items[m];
		uint32 number = profile_metric(to, string_at(from, metric->name),
									   string_at(from, metric->unit));

		CHECK_FOR_INTERRUPTS();
		if (m == from->default_metric)
			combine_summary(to, first_part, from->format, from->extent, number);
		for (uint32 i = 0; i < from->samples.count; i++)
			profile_weigh_sample(to, first + i, number,
								 metric->sample_weights[i]);
	}
	for (uint32 i = 0; i < from->links.count; i++)
	{
		TraceLink link = from->links.items[i];

		link.trace_id = copy_string(copy, link.trace_id);
		link.thread = copy->threads[link.thread];
		link.stack = copy->stacks[link.stack];
		link.event = copy_string(copy, link.event);
		profile_add_link(to, link);
	}
}

/*
 * Keeps only the members that the part has too.  Both objects have sorted keys.
 */
static void
intersect_meta(Concat *concat, Str part_meta)
{
	JsonCursor *ours = json_open_object(str_of_buffer(&concat->meta));
	JsonCursor *theirs = json_open_object(part_meta);
	bool theirs_goes_on = json_next_key(theirs);
	StringInfoData key;
	Str shared;

	initStringInfo(&key);
	while (json_next_key(ours))
	{
		Str value;

		resetStringInfo(&key);
		append_str(&key, json_key(ours));
		value = json_skip(ours);
		while (theirs_goes_on &&
			   str_compare(json_key(theirs), str_of_buffer(&key)) <= 0)
		{
			bool is_same_key = str_equal(json_key(theirs), str_of_buffer(&key));

			if (str_equal(json_skip(theirs), value) && is_same_key)
				json_object_add(&concat->object, str_of_buffer(&key), value);
			theirs_goes_on = json_next_key(theirs);
		}
	}
	for (; theirs_goes_on; theirs_goes_on = json_next_key(theirs))
		json_skip(theirs);
	json_close(ours);
	json_close(theirs);
	pfree(key.data);

	shared = json_object_finish(&concat->object, "profile");
	resetStringInfo(&concat->meta);
	if (shared.data)
	{
		append_str(&concat->meta, shared);
		str_free(shared);
	}
}

void
concat_add(Concat *concat, const Profile *part, Str last_resort)
{
	Str meta = string_at(part, part->meta);
	Profile *whole = concat->whole;
	Copy copy;

	Assert(part->detail != DETAIL_STACKS);
	if (whole == NULL)
	{
		whole = concat->whole = profile_create(part->format, part->detail);
		append_str(&concat->meta, meta);
	}
	else
	{
		whole->detail = Min(whole->detail, part->detail);
		if (concat->meta.len > 0 &&
			!str_equal(str_of_buffer(&concat->meta), meta))
			intersect_meta(concat, meta);
	}

	copy = (Copy){whole, part, &concat->object,
				  .strings = new_array(StringId, part->strings.keys.count + 1),
				  .threads = new_array(uint32, part->threads.count)};
	copy_stacks(&copy);
	copy_threads(&copy, last_resort);
	copy_samples(&copy);
	VECTOR_PUSH(concat->parts) = (JoinedPart){
		part->extent.start, whole->samples.count, whole->links.count};
	pfree(copy.strings);
	pfree(copy.stacks);
	pfree(copy.threads);
}

static void
delay(int64 *offset, int64 by)
{
	if (*offset != NO_TIME)
	{
		*offset += by;
		check_time(*offset);
	}
}

static void
tidy_threads(Profile *p)
{
	StringId implied = profile_find_string(p, scope_in_meta(p));
	JsonObject attributes = {0};

	for (uint32 t = 1; t < p->threads.count; t++)
	{
		Thread *thread = &p->threads.items[t];

		/* A scope that the metadata still states need not be repeated. */
		if (thread->scope == implied)
			thread->scope = NO_STRING;

		/*
		 * A blank name is kept as an attribute.  Drop it if another part gave
		 * the thread a real name.
		 */
		if (thread->name != NO_STRING && thread->attributes != NO_STRING)
			thread->attributes =
				without_name(p, &attributes, thread->attributes);
	}
}

Profile *
concat_finish(Concat *concat)
{
	Profile *whole = concat->whole;
	uint32 sample = 0;
	uint32 link = 0;

	for (uint32 i = 0; i < concat->parts.count; i++)
	{
		const JoinedPart *part = &concat->parts.items[i];

		/* A part without a start time is placed at the start of the whole. */
		int64 by =
			part->start == NO_TIME ? 0 : part->start - whole->extent.start;

		check_time(by);
		while (sample < part->sample_end)
			delay(&whole->samples.items[sample++].offset, by);
		while (link < part->link_end)
			delay(&whole->links.items[link++].offset, by);
	}
	whole->meta = profile_string(whole, str_of_buffer(&concat->meta));
	tidy_threads(whole);
	return whole;
}
