/*
 * tag_root.c
 *		Puts a sample's thread or label at the root of its stack.
 *
 * A sample that has no such thing keeps its stack as it is.
 */
#include "analysis/transform/transform.h"

#include "analysis/transform/entries.h"
#include "json/object.h"

/* A stack to be copied under a tag. */
typedef struct TaggedStack
{
	StringId tag;
	uint32 stack;
} TaggedStack;

typedef struct Tagger
{
	Profile *p;
	Str key;
	IdMap label_values; /* by set of labels */
	IdMap copy_numbers; /* by tag and stack */
	VECTOR(TaggedStack) copies;
	uint64 frames; /* in all the copies */
} Tagger;

static StringId
tag_of(Tagger *t, const Sample *sample)
{
	uint32 *value;

	if (str_equal(t->key, STR("thread")) && sample->thread != NO_THREAD)
		return thread_title(t->p, sample->thread);
	if (str_equal(t->key, STR("trace_id")) && sample->trace_id != NO_STRING)
		return sample->trace_id;

	value = idmap_slot(&t->label_values, sample->labels);
	if (*value == NOT_FOUND)
	{
		Str json = json_member(string_at(t->p, sample->labels), t->key);
		Str text = json_text(json);

		*value = str_equal(json, STR("null"))
					 ? NO_STRING
					 : profile_name(t->p, text.data ? text : json);
	}
	return *value;
}

/* Notes the copy that a sample needs, and returns its number. */
static uint32
plan_copy(Tagger *t, Sample sample)
{
	TaggedStack copy = {tag_of(t, &sample), sample.stack};
	uint32 *number =
		idmap_slot(&t->copy_numbers, id_pair(copy.tag, copy.stack));

	CHECK_FOR_INTERRUPTS();
	if (*number == NOT_FOUND)
	{
		*number = t->copies.count;
		VECTOR_PUSH(t->copies) = copy;
		t->frames += t->p->stacks.nodes.items[copy.stack].depth;
		check_limit(t->frames, MAX_ITEMS,
					"number of frames in the tagged stacks");
	}
	return *number;
}

static uint32
make_copy(Profile *p, TaggedStack copy, uint32 *frames)
{
	uint32 depth;
	uint32 stack;

	CHECK_FOR_INTERRUPTS();
	if (copy.tag == NO_STRING)
		return copy.stack;
	depth = tree_path(&p->stacks, copy.stack, frames);
	stack = profile_call(p, ROOT, profile_frame(p, (Frame){.name = copy.tag}));
	for (uint32 i = 0; i < depth; i++)
		stack = profile_call(p, stack, frames[i]);
	return stack;
}

void
tag_root(Profile *p, Str key)
{
	Tagger t = {p, key};
	uint32 *frames = palloc(MAX_STACK_DEPTH * sizeof(uint32));
	uint32 *stacks;
	Entries entries;

	require_samples(p->detail, "threads or labels");
	entries = entries_take(p);
	for (uint32 i = 0; i < entries.count; i++)
		entries.samples[i].stack = plan_copy(&t, entries.samples[i]);
	for (uint32 i = 0; i < p->links.count; i++)
		p->links.items[i].stack =
			plan_copy(&t, link_as_sample(&p->links.items[i]));

	stacks = new_array(uint32, t.copies.count);
	for (uint32 i = 0; i < t.copies.count; i++)
		stacks[i] = make_copy(p, t.copies.items[i], frames);
	entries_move(p, entries, stacks);
	entries_restore(p, entries);
}
