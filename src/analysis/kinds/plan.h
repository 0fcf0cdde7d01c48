/*
 * plan.h
 *		Works out what a profile measures.
 *
 * A plan lists the metrics that a store should have of a profile: the kind of
 * each, and how it is computed from a metric of the profile.  It is made from
 * the profile's summary, the tables of table.c and what is stated beside the
 * file.  transform/split.h carries it out.
 */
#ifndef PROFILE_ANALYSIS_KINDS_PLAN_H
#define PROFILE_ANALYSIS_KINDS_PLAN_H

#include "analysis/kinds/measures.h"
#include "analysis/kinds/stated.h"

extern KindPlan plan_kinds(const Subject *subject, const Stated *stated);

/* The number of the measure that is the default in a row of this kind. */
extern uint32 default_measure(const KindPlan *plan, const Summary *summary,
							  Str kind);

/* Whether a metric of the summary counts from the start of a process. */
extern bool is_counter(const Summary *summary, uint32 metric,
					   const Stated *stated);

#endif
