/*
 * planner.h
 *		A plan in the making, shared by the steps of plan_kinds().
 */
#ifndef PROFILE_ANALYSIS_KINDS_PLANNER_H
#define PROFILE_ANALYSIS_KINDS_PLANNER_H

#include "analysis/kinds/measures.h"
#include "analysis/kinds/sampling.h"
#include "analysis/kinds/stated.h"
#include "analysis/kinds/table.h"

typedef struct Planner
{
	const Subject *subject;
	const Summary *summary;
	const Stated *stated;
	KindPlan plan;
	bool has_sampling;
	Sampling sampling;
} Planner;

/* What the metadata says, which is read on the first call. */
extern const Sampling *sampling_of(Planner *p);

extern bool has_metric(const Planner *p, Str name);

#endif
