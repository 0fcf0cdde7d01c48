/*
 * planner.c
 *		A plan in the making, shared by the steps of plan_kinds().
 */
#include "analysis/kinds/planner.h"

static Str
meta_of(const Subject *subject)
{
	if (subject->profile != NULL)
		return string_at(subject->profile, subject->profile->meta);
	return stored_meta(subject->fetch(subject->arg));
}

const Sampling *
sampling_of(Planner *p)
{
	if (!p->has_sampling)
		p->sampling = read_sampling(meta_of(p->subject));
	p->has_sampling = true;
	return &p->sampling;
}

bool
has_metric(const Planner *p, Str name)
{
	return summary_find_metric(p->summary, name) != NOT_FOUND;
}
