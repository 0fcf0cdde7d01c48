/*
 * split.c
 *		Makes a profile for each kind of a plan.
 *
 * The weights are taken out of the profile once.  It is then filled again for
 * each kind, so its symbols are never copied; the encoder drops unused ones.
 */
#include "analysis/transform/split.h"

#include "analysis/transform/entries.h"
#include "base/memo.h"

typedef struct Split
{
	Profile *p;
	const KindPlan *plan;
	Summary summary;
	Entries entries;
	Thread *threads;   /* as they were */
	int64 **weights;   /* by measure, then entry */
	bool *has_weight;  /* by entry, in any measure */
	Memo are_runnable; /* by the id of a sample's labels */
} Split;

bool
plan_has_one_kind(const KindPlan *plan)
{
	for_each_measure(m, plan)
	{
		if (!str_equal(m->kind, plan->main_kind))
			return false;
	}
	return true;
}

bool
plan_changes_nothing(const KindPlan *plan, const Summary *summary)
{
	if (plan->duration != 0 || plan->measures.count != summary->metric_count ||
		!plan_has_one_kind(plan))
		return false;
	for (uint32 i = 0; i < plan->measures.count; i++)
	{
		const Measure *m = &plan->measures.items[i];

		if (!str_equal(m->name, summary->metrics[i].name) ||
			!str_equal(m->unit, summary->metrics[i].unit))
			return false;
	}
	return default_measure(plan, summary, plan->main_kind) ==
		   summary->default_metric;
}

static bool
is_runnable(Split *s, StringId labels)
{
	enum
	{
		NO = NOT_KNOWN + 1,
		YES
	};
	uint32 answer = memo_get(&s->are_runnable, labels);

	if (answer == NOT_KNOWN)
		answer = memo_set(
			&s->are_runnable, labels,
			str_equal(json_member(string_at(s->p, labels), STR("state")),
					  STR("\"STATE_RUNNABLE\""))
				? YES
				: NO);
	return answer == YES;
}

/* Rounds to the nearest. */
static int64
scaled(int64 weight, Ratio ratio)
{
	int128 product = (int128) weight * ratio.times;

	if (ratio.per > 1)
		product =
			(product + (weight < 0 ? -ratio.per : ratio.per) / 2) / ratio.per;
	if (product > PG_INT64_MAX || product < -PG_INT64_MAX)
		weight_overflow();
	return (int64) product;
}

static int64 *
compute_weights(Split *s, const Measure *m)
{
	Str name = s->summary.metrics[m->source].name;
	const int64 *source = s->entries.weights[profile_find_metric(s->p, name)];
	int64 *weights = new_array(int64, s->entries.count);

	for (uint32 i = 0; i < s->entries.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (source[i] == 0 ||
			(m->only_runnable && !is_runnable(s, s->entries.samples[i].labels)))
			continue;
		weights[i] = scaled(source[i], m->ratio);
		s->has_weight[i] = true;
	}
	return weights;
}

/* A thread stays if it has a sample here, or if it had none at all. */
static void
keep_threads(Split *s, Entries kept)
{
	Thread *threads = s->p->threads.items;

	for (uint32 i = 0; i < kept.count; i++)
	{
		Thread *thread = &threads[kept.samples[i].thread];

		thread->name = thread->attributes = NO_STRING;
	}
	for (uint32 i = 0; i < kept.count; i++)
	{
		if (kept.samples[i].stack != DROPPED)
			threads[kept.samples[i].thread] =
				s->threads[kept.samples[i].thread];
	}
}

/*
 * Fills the profile with one kind, and returns whether that has any weight.
 * Samples that have no weight in any kind stay with the main one.
 */
static bool
fill(Split *s, Str kind)
{
	Profile *p = s->p;
	uint32 by_default = default_measure(s->plan, &s->summary, kind);
	bool is_main = str_equal(kind, s->plan->main_kind);
	Entries kept = {s->entries.count, new_array(Sample, s->entries.count),
					new_array(int64 *, s->plan->measures.count)};
	bool any_weight = false;

	p->metrics.count = p->samples.count = 0;
	for (uint32 i = 0; i < s->plan->measures.count; i++)
	{
		const Measure *m = &s->plan->measures.items[i];

		if (i == by_default)
			p->default_metric = p->metrics.count;
		if (str_equal(m->kind, kind))
			kept.weights[profile_metric(p, m->name, m->unit)] = s->weights[i];
	}
	for (uint32 i = 0; i < kept.count; i++)
	{
		bool has_weight = false;

		CHECK_FOR_INTERRUPTS();
		for (uint32 m = 0; m < p->metrics.count; m++)
			has_weight |= kept.weights[m][i] != 0;
		kept.samples[i] = s->entries.samples[i];
		if (!has_weight && (s->has_weight[i] || !is_main))
			kept.samples[i].stack = DROPPED;
		any_weight |= has_weight;
	}
	keep_threads(s, kept);
	entries_restore(p, kept);
	pfree(kept.samples);
	return any_weight;
}

static Split
begin_split(Profile *p, const KindPlan *plan)
{
	Split s = {p, plan, summarize_profile(p)};

	s.entries = entries_take(p);
	s.threads = new_array(Thread, p->threads.count);
	memcpy(s.threads, p->threads.items, p->threads.count * sizeof(Thread));
	s.has_weight = new_array(bool, s.entries.count);
	s.weights = new_array(int64 *, plan->measures.count);
	for (uint32 i = 0; i < plan->measures.count; i++)
		s.weights[i] = compute_weights(&s, &plan->measures.items[i]);
	if (plan->duration > 0)
		profile_set_extent(p, p->extent.start, plan->duration);
	return s;
}

void
reweigh_by_plan(Profile *p, const KindPlan *plan)
{
	Split s = begin_split(p, plan);

	fill(&s, plan->main_kind);
}

void
split_by_kind(Profile *p, const KindPlan *plan, TakeKind take, void *arg)
{
	Split s = begin_split(p, plan);
	bool any_weight = false;

	for (uint32 i = 0; i < s.entries.count; i++)
		any_weight |= s.has_weight[i];
	if (fill(&s, plan->main_kind) || !any_weight)
		take(plan->main_kind, p, arg);
	for_each_measure(m, plan)
	{
		if (begins_kind(plan, m) && !str_equal(m->kind, plan->main_kind) &&
			fill(&s, m->kind))
			take(m->kind, p, arg);
	}
}
