/*
 * filter.c
 *		Keeps some of a profile's samples, stacks and frames.
 */
#include "analysis/transform.h"

#include "analysis/entries.h"
#include "model/timeline.h"

typedef enum Answer
{
	NOT_ASKED = 0,
	ANSWER_NO,
	ANSWER_YES
} Answer;

/* A StringTest that remembers its answers. */
typedef struct Matcher
{
	StringTest test;
	const Profile *p;
	uint8 *answers; /* by string */
} Matcher;

static Matcher
matcher(const Profile *p, StringTest test)
{
	return (Matcher){test, p, new_array(uint8, p->strings.keys.count + 1)};
}

static bool
matches(const Matcher *m, StringId id)
{
	if (m->test.matches == NULL)
		return false;
	if (m->answers[id] == NOT_ASKED)
		m->answers[id] = m->test.matches(string_at(m->p, id), m->test.arg)
							 ? ANSWER_YES
							 : ANSWER_NO;
	return m->answers[id] == ANSWER_YES;
}

/* By stack, what it becomes.  Focus and ignore see hidden frames too. */
static uint32 *
filter_stacks(Profile *p, const Filter *filter)
{
	uint32 count = p->stacks.nodes.count;
	Matcher focus = matcher(p, filter->focus);
	Matcher ignore = matcher(p, filter->ignore);
	Matcher hide = matcher(p, filter->hide);
	uint32 *stacks = new_array(uint32, count);
	bool *focused = new_array(bool, count);

	focused[ROOT] = filter->focus.matches == NULL;
	for (uint32 n = 1; n < count; n++)
	{
		TreeNode node = p->stacks.nodes.items[n];
		const Frame *frame = frame_at(p, node.frame);

		CHECK_FOR_INTERRUPTS();
		focused[n] = focused[node.parent] || matches(&focus, frame->name);
		if (stacks[node.parent] == DROPPED || matches(&ignore, frame->name))
			stacks[n] = DROPPED;
		else if (matches(&hide, frame->name) ||
				 (frame->in_app != IN_APP_UNKNOWN &&
				  frame->in_app == filter->hide_in_app))
			stacks[n] = stacks[node.parent];
		else
			stacks[n] = profile_call(p, stacks[node.parent], node.frame);
	}
	for (uint32 n = 0; n < count; n++)
	{
		if (!focused[n])
			stacks[n] = DROPPED;
	}
	return stacks;
}

/* The conditions on a sample. */
typedef struct Selection
{
	const Filter *filter;
	bool *threads;
	TimeWindow window; /* in offsets */
	StringId trace_id;
	Matcher labels;
} Selection;

static bool *
select_threads(Profile *p, Str wanted)
{
	StringId id = profile_find_string(p, wanted);
	bool *selected = new_array(bool, p->threads.count);

	for (uint32 t = 0; t < p->threads.count; t++)
	{
		Thread *thread = &p->threads.items[t];

		selected[t] =
			wanted.data == NULL ||
			(id != NO_STRING && (thread->id == id || thread->name == id));
		if (!selected[t])
			thread->name = thread->attributes = NO_STRING;
	}
	return selected;
}

static TimeWindow
select_window(const Profile *p, const Filter *filter)
{
	TimeWindow window = {false, -MAX_TIME, MAX_TIME + 1};
	int64 start = p->extent.start;

	if (filter->offsets.given)
		window = filter->offsets;
	if (!filter->during.given)
		return window;
	if (start == NO_TIME)
		return (TimeWindow){true, 0, 0};
	return (TimeWindow){true, Max(window.from, filter->during.from - start),
						Min(window.to, filter->during.to - start)};
}

static bool
selects(const Selection *s, const Sample *sample)
{
	return s->threads[sample->thread] &&
		   (!s->window.given ||
			(sample->offset != NO_TIME && sample->offset >= s->window.from &&
			 sample->offset < s->window.to)) &&
		   (s->filter->trace_id.data == NULL ||
			(s->trace_id != NO_STRING && sample->trace_id == s->trace_id)) &&
		   (s->labels.test.matches == NULL ||
			matches(&s->labels, sample->labels));
}

/* V8 ties an id to a stack, not to samples.  Asked for, it becomes one. */
static void
sample_links(Profile *p, StringId trace_id)
{
	uint32 wall = profile_find_metric(p, WALL);

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		if (p->samples.items[i].trace_id == trace_id)
			return;
	}
	for (uint32 i = 0; i < p->links.count; i++)
	{
		const TraceLink *link = &p->links.items[i];
		uint32 sample;

		if (link->trace_id != trace_id)
			continue;
		sample = profile_add_sample(p, link_as_sample(link));
		profile_weigh_sample(p, sample, profile_metric(p, SAMPLES, COUNT), 1);
		if (wall != NOT_FOUND && link->duration > 0)
			profile_weigh_sample(p, sample, wall, link->duration);
	}
}

/*
 * How long the recordings in a concatenation overlap a window, summed.  Their
 * own ranges are gone, so each is taken to last as long as its scope's samples.
 * Returns NO_TIME where there is just one scope, for which the extent serves.
 */
static int64
recorded_within(const Profile *p, TimeWindow window)
{
	int64 *gaps = timeline_gaps(p, NULL);
	TimeWindow *ranges = new_array(TimeWindow, p->threads.count);
	uint32 count = 0;
	IdMap by_scope = {0};
	int128 sum = 0;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		const Sample *sample = &p->samples.items[i];
		TimeWindow *range;
		uint32 *number;

		CHECK_FOR_INTERRUPTS();
		if (sample->offset == NO_TIME)
			continue;
		number = idmap_slot(&by_scope, p->threads.items[sample->thread].scope);
		if (*number == NOT_FOUND)
		{
			*number = count++;
			ranges[*number] = (TimeWindow){true, MAX_TIME, -MAX_TIME};
		}
		range = &ranges[*number];
		range->from = Min(range->from, sample->offset);
		range->to = Max(range->to, sample->offset + Min(gaps[i], MAX_TIME));
	}
	for (uint32 i = 0; i < count; i++)
		sum += Max((int128) Min(ranges[i].to, window.to) -
					   Max(ranges[i].from, window.from),
				   0);
	return count > 1 ? (int64) Min(sum, PG_INT64_MAX) : NO_TIME;
}

/* Cuts the extent down to a window, and returns the offset of its new start. */
static int64
clip(Profile *p, TimeWindow window)
{
	Extent *extent = &p->extent;
	int64 span = extent->start == NO_TIME ? extent->duration
										  : extent->end - extent->start;
	int64 from = Min(Max(window.from, 0), span);
	int64 to = Max(Min(window.to, span), from);
	int64 recorded = NO_TIME;

	if (to - from == span)
		return 0;
	if (extent->profiles > 1)
		recorded = recorded_within(p, window);
	extent->duration =
		Min(extent->duration, recorded == NO_TIME ? to - from : recorded);
	if (extent->start != NO_TIME)
	{
		extent->end = extent->start + to;
		extent->start += from;
	}
	return from;
}

void
filter_profile(Profile *p, const Filter *filter)
{
	Selection s = {
		filter, select_threads(p, filter->thread), select_window(p, filter),
		profile_find_string(p, filter->trace_id), matcher(p, filter->labels)};
	int64 new_start = 0;
	Entries entries;

	if (filter->thread.data)
		require_samples(p, "threads");
	if (s.window.given)
		require_samples(p, "sample times");
	if (filter->trace_id.data)
		require_samples(p, "trace ids");
	if (filter->labels.matches)
		require_samples(p, "labels");
	if (s.window.given)
		new_start = clip(p, s.window);
	if (s.trace_id != NO_STRING)
		sample_links(p, s.trace_id);

	entries = entries_take(p);
	for (uint32 i = 0; i < entries.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!selects(&s, &entries.samples[i]))
			entries.samples[i].stack = DROPPED;
	}
	for (uint32 i = 0; i < p->links.count; i++)
	{
		Sample sample = link_as_sample(&p->links.items[i]);

		if (!selects(&s, &sample))
			p->links.items[i].stack = DROPPED;
	}
	entries_move(p, entries, filter_stacks(p, filter));
	entries_restore(p, entries);
	timeline_shift(p, new_start);

	/* Missed by the window, it must not widen the range of a later merge. */
	if (s.window.given && p->samples.count == 0 && p->extent.duration == 0)
		p->extent.start = p->extent.end = NO_TIME;
}
