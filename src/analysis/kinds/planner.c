/*
 * planner.c
 *		A plan in the making, shared by the steps of plan_kinds().
 */
#include "analysis/kinds/planner.h"

const Sampling *
sampling_of(Planner *p)
{
	if (!p->has_sampling)
		p->sampling =
			read_sampling(stored_meta(p->subject->fetch(p->subject->arg)));
	p->has_sampling = true;
	return &p->sampling;
}

bool
has_metric(const Planner *p, Str name)
{
	return summary_find_metric(p->summary, name) != NOT_FOUND;
}
