/*
 * counts.c
 *		Works out what a plain count, such as "samples", is of.
 */
#include "analysis/kinds/counts.h"

/* The measure whose samples the plain counts count, or NULL. */
static const Measure *
find_counted(const Planner *p)
{
	const Measure *by_default =
		&p->plan.measures.items[p->summary->default_metric];
	const Measure *found = NULL;

	/* Each of JFR's events has a count of its own. */
	if (p->summary->format == FORMAT_JFR)
		return NULL;

	/* Rows of the kind cpu that were not split have them by default. */
	if (p->summary->format == FORMAT_FIREFOX && has_metric(p, CPU))
		return find_measure(&p->plan, CPU);
	for_each_measure(m, &p->plan)
	{
		if (m->flags & IS_PLAIN)
			continue;
		if (str_equal(m->kind, WALL))
			return m;
		if (found == NULL || m == by_default)
			found = m;
	}
	return found;
}

/* Whether a word says both what is counted and in which unit. */
static bool
names_a_metric(Str word)
{
	const Meaning *meaning = metric_meaning(word);

	return meaning->unit && !(meaning->flags & (IS_CLOCK | IS_PLAIN));
}

/* The metric that plain counts are stated to be, or NO_STR. */
static Str
stated_metric(const Stated *stated)
{
	Str by_unit = metric_for_unit(stated->units, stated->is_level);

	if (names_a_metric(stated->name))
		return stated->name;
	if (by_unit.data == NULL && names_a_metric(stated->units))
		return stated->units;
	return by_unit;
}

/* What the sender or the file calls plain counts, or NO_STR. */
static Str
title_of_counts(Planner *p)
{
	Str title = p->stated->kind.len > 0 ? p->stated->kind : p->stated->name;
	Str event = sampling_of(p)->event;

	/* An agent's title is process_cpu for any event. */
	if (event.len > 0 &&
		(title.len == 0 || str_equal(kind_of_title(title), CPU)))
		return event;
	return title;
}

/* Gives plain counts a unit that names no metric, such as seconds. */
static void
count_in_unit(Measure *m, Str unit, bool has_title)
{
	bool is_time = str_equal(standard_metric(NO_STR, unit).unit, NANOSECONDS);

	set_metric(m, is_time && m->flags & IS_CLOCK ? m->kind : SAMPLES, unit);
	if (!is_time && !has_title)
		m->kind = unit;
}

/* Gives counts that the file does not explain the meaning that is stated. */
static void
explain_count(Planner *p, Measure *m)
{
	const Stated *stated = p->stated;
	Str metric = stated_metric(stated);
	Str title = title_of_counts(p);

	if (title.len > 0)
		m->kind = kind_of_title(title);
	if (title.len > 0 && !(title_meaning(title)->flags & IS_CLOCK))
		m->flags &= ~IS_CLOCK;
	if (!str_equal(m->name, SAMPLES))
		return;

	if (metric.data)
	{
		const Meaning *meaning = metric_meaning(metric);

		set_metric(m, metric, str_of(meaning->unit));
		m->flags = meaning->flags;
		if (title.len == 0 || str_equal(m->kind, CPU))
			m->kind = kind_of_title(metric);
	}
	else if (stated->units.len > 0 &&
			 !str_equal(standard_metric(NO_STR, stated->units).unit, COUNT))
		count_in_unit(m, stated->units, title.len > 0);
	if (stated->is_level)
	{
		make_level(m);
		if (title.len == 0 && str_equal(m->kind, CPU))
			m->kind = m->name;
	}
}

/* JFR's plain counts are of its profiler's event, whatever the request says. */
static void
explain_execution_samples(Planner *p, Measure *m)
{
	const Sampling *sampling = sampling_of(p);
	Measure events = *m;

	if (sampling->event.len == 0 ||
		title_meaning(sampling->event)->flags & IS_CLOCK)
		return;
	m->kind = events.kind = kind_of_title(sampling->event);
	m->flags = events.flags = 0;
	if (sampling->events > 0 && !has_metric(p, sampling->event))
	{
		set_metric(&events, sampling->event, COUNT);
		events.ratio.times = sampling->events;
		VECTOR_PUSH(p->plan.measures) = events;
	}
}

void
settle_plain_counts(Planner *p)
{
	const Measure *counted = find_counted(p);

	for (uint32 i = 0; i < p->summary->metric_count; i++)
	{
		Measure *m = &p->plan.measures.items[i];

		if (!(m->flags & IS_PLAIN))
			continue;
		if (counted)
		{
			m->kind = counted->kind;
			m->flags &= counted->flags | ~IS_CLOCK;
		}
		else if (p->summary->format == FORMAT_JFR)
			explain_execution_samples(p, m);
		else
			explain_count(p, m);
	}
}
