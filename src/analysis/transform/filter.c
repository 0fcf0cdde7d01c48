/*
 * filter.c
 *		Keeps some of a profile's samples.
 *
 * No condition on a sample looks at its frames, so a stored value's samples are
 * decoded without those, and its stacks stay in the pool.
 */
#include "analysis/transform/transform.h"

#include "analysis/transform/entries.h"
#include "model/timeline.h"
#include "storage/restack.h"
#include "storage/thin_parts.h"

/* The conditions on a sample. */
typedef struct Selection
{
	const Profile *p;
	const SampleFilter *filter;
	bool *threads;
	TimeWindow window; /* in offsets */
	bool keeps_untimed;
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

static void __attribute__((noreturn, cold))
cannot_filter(const char *argument, const char *lacking, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("cannot filter by \"%s\": the profile has no %s", argument,
				   lacking),
			errhint("%s", hint));
}

/*
 * A concatenation does not record where in its time range each part began.  So
 * a window must cover either all of that range or none of it.
 */
static void
check_window_is_decisive(const Profile *p, TimeWindow window)
{
	int64 span = p->extent.end - p->extent.start;
	bool has_all = window.from <= 0 && window.to > span;
	bool has_none =
		window.from >= window.to || window.to <= 0 || window.from > span;

	if (!has_all && !has_none)
		cannot_filter("during", "times for the parts that it joins",
					  "Filter each part by itself, before profile_concat() or "
					  "as a row of profile_parse_all().");
}

/* A sample without a time counts as at the profile's start. */
static void
select_window(Selection *s)
{
	const SampleFilter *filter = s->filter;
	const Profile *p = s->p;
	int64 start = p->extent.start;
	uint32 untimed = 0;

	s->window = filter->offsets.given
					? filter->offsets
					: (TimeWindow){false, -MAX_TIME, MAX_TIME + 1};
	if (!filter->offsets.given && !filter->during.given)
		return;
	for (uint32 i = 0; i < p->samples.count; i++)
		untimed += p->samples.items[i].offset == NO_TIME;
	if (filter->offsets.given && untimed > 0 && untimed == p->samples.count)
		cannot_filter(
			"offsets", "sample times",
			"\"during\" keeps or drops such a profile whole, by its start.");
	if (filter->offsets.given && untimed > 0)
		ereport(NOTICE, errmsg("\"offsets\" drops %u samples that have no time",
							   untimed));
	if (!filter->during.given)
		return;
	if (start == NO_TIME && p->samples.count > 0)
		cannot_filter(
			"during", "start time",
			"Its source does not say when it was recorded. Filter the rows by "
			"a column of your own, or the samples by \"offsets\".");

	s->window =
		start == NO_TIME
			? (TimeWindow){true, 0, 0}
			: (TimeWindow){true,
						   Max(s->window.from, filter->during.from - start),
						   Min(s->window.to, filter->during.to - start)};
	if (filter->offsets.given)
		return;
	if (untimed > 0 && p->extent.profiles > 1)
		check_window_is_decisive(p, s->window);
	s->keeps_untimed = s->window.from <= 0 && s->window.to > 0;

	/* With no times at all, there is nothing to cut the profile by. */
	if (untimed == p->samples.count &&
		(untimed > 0 || p->detail != DETAIL_TIMELINE))
		s->window = (TimeWindow){true, 0, s->keeps_untimed ? MAX_TIME + 1 : 0};
}

static inline bool
is_in_window(const Selection *s, int64 offset)
{
	if (offset == NO_TIME)
		return s->keeps_untimed;
	return offset >= s->window.from && offset < s->window.to;
}

static inline bool
selects(Selection *s, const Sample *sample)
{
	return s->threads[sample->thread] &&
		   (!s->window.given || is_in_window(s, sample->offset)) &&
		   (s->filter->trace_id.data == NULL ||
			(s->trace_id != NO_STRING && sample->trace_id == s->trace_id)) &&
		   (s->labels.test.matches == NULL ||
			matcher_matches(&s->labels, s->p, sample->labels));
}

/*
 * V8 links a trace id to a stack, not to samples.  If no sample has the id that
 * the filter asks for, each of its links becomes a sample.
 */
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
 * The summed time for which the recordings in a concatenation overlap a window.
 * Their own time ranges are not stored, so each is estimated from the samples
 * of its scope.  Returns NO_TIME if there is just one scope, in which case the
 * extent gives the answer.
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

/* Takes a sample's weights out of its stack's and the totals. */
static void
unweigh_sample(Profile *p, uint32 sample)
{
	for (uint32 m = 0; m < p->metrics.count; m++)
	{
		Metric *metric = &p->metrics.items[m];
		int64 weight = metric->sample_weights[sample];

		metric->stack_weights[p->samples.items[sample].stack] -= weight;
		metric->total -= weight;
		metric->magnitude -= llabs(weight);
	}
}

static void
keep_selected(Profile *p, Selection *s)
{
	uint32 kept = 0;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!selects(s, &p->samples.items[i]))
		{
			unweigh_sample(p, i);
			continue;
		}
		for (uint32 m = 0; m < p->metrics.count; m++)
			p->metrics.items[m].sample_weights[kept] =
				p->metrics.items[m].sample_weights[i];
		p->samples.items[kept++] = p->samples.items[i];
	}
	p->samples.count = kept;

	kept = 0;
	for (uint32 i = 0; i < p->links.count; i++)
	{
		Sample sample = link_as_sample(&p->links.items[i]);

		CHECK_FOR_INTERRUPTS();
		if (selects(s, &sample))
			p->links.items[kept++] = p->links.items[i];
	}
	p->links.count = kept;
}

static void
select_samples(Profile *p, const SampleFilter *filter)
{
	Selection s = {p, filter, select_threads(p, filter->thread),
				   .trace_id = profile_find_string(p, filter->trace_id),
				   .labels = {filter->labels}};
	int64 new_start = 0;

	select_window(&s);
	if (s.window.given)
		new_start = clip(p, s.window);
	if (s.trace_id != NO_STRING)
		sample_links(p, s.trace_id);
	keep_selected(p, &s);
	if (new_start != 0)
		timeline_shift(p, new_start);
}

/* Drops the stacks of a list that no sample or link of the profile has. */
static void
drop_unused_stacks(StackList *list, const Profile *p)
{
	bool *is_used = new_array(bool, list->count);

	for (uint32 i = 0; i < p->samples.count; i++)
		is_used[p->samples.items[i].stack] = true;
	for (uint32 i = 0; i < p->links.count; i++)
		is_used[p->links.items[i].stack] = true;
	for (uint32 i = 0; i < list->count; i++)
	{
		if (!is_used[i])
			list->nodes[i] = DROPPED;
	}
	pfree(is_used);
}

/*
 * The result is pooled, with samples of its own.  A trace has few stacks, so of
 * large symbols only those are interned that the samples keep.
 */
static Value *
select_from_value(const Value *value, Pool *pool, const SampleFilter *filter)
{
	HeldSymbols *held = value_held_symbols(value, pool);
	Value *result;
	StackList *list;
	Profile *p;

	if (value->form != VALUE_PLAIN && value->form != VALUE_THIN)
	{
		p = value_decode(value);
		select_samples(p, filter);
		return value_pooled(value_of_profile(p), pool);
	}
	result = value_with_stacks(value, pool,
							   held ? thin_row_stacks(value->stored, held).list
									: value_stacks(value, pool));
	list = &result->stacks;
	p = stored_decode_rest(result->stored, list->weights, list->link_nodes > 0);
	select_samples(p, filter);

	/* A link may have become a sample, and so given weight to its node. */
	if (p->links.count > 0)
		list->count += list->link_nodes;
	list->link_nodes = 0;
	if (held)
	{
		drop_unused_stacks(list, p);
		*list = thin_row_intern(held, pool, *list);
	}
	result->profile = p;
	result->summary = summarize_profile(p);
	list->weights = stack_weights_by_name(p, &result->summary);
	return result;
}

static bool
has_samples(const Value *value)
{
	const Profile *p = value->profile;

	for (uint32 i = 0; i < p->samples.count; i++)
	{
		if (value->form == VALUE_DECODED ||
			value->stacks.nodes[p->samples.items[i].stack] != DROPPED)
			return true;
	}
	return false;
}

/*
 * What the filter needs samples for, to be named in an error message; NULL if
 * it needs none.
 */
static const char *
needs_of(const SampleFilter *filter)
{
	if (filter->thread.data)
		return "threads";
	if (filter->during.given || filter->offsets.given)
		return "sample times";
	if (filter->trace_id.data)
		return "trace ids";
	return filter->labels.matches ? "labels" : NULL;
}

Value *
filter_value(const Value *value, Pool *pool, const SampleFilter *filter,
			 StackMap *map)
{
	Value *result;

	if (needs_of(filter) == NULL)
		return restack(value, pool, map);
	require_samples(value->summary.detail, needs_of(filter));
	result = restack(select_from_value(value, pool, filter), pool, map);

	/*
	 * A profile that lies outside the window loses its time range, so that it
	 * does not widen the range of a later merge.
	 */
	if ((filter->during.given || filter->offsets.given) &&
		result->summary.extent.duration == 0 && !has_samples(result))
	{
		result->summary.extent.start = result->summary.extent.end = NO_TIME;
		result->profile->extent = result->summary.extent;
	}
	return result;
}
