/*
 * plan.h
 *		Works out what a profile measures.
 *
 * A plan lists the metrics that a store should have of a profile: the kind of
 * each, and how it is computed from a metric of the profile.  It is made from
 * the profile's summary, the tables of table.c and what is stated beside the
 * file.  split.h carries it out.
 */
#ifndef PROFILE_ANALYSIS_KINDS_PLAN_H
#define PROFILE_ANALYSIS_KINDS_PLAN_H

#include "analysis/kinds/stated.h"
#include "storage/stored.h"

/*
 * The profile.  Most plans need only its summary, so the rest is fetched on
 * demand.
 */
typedef struct Subject
{
	const Summary *summary;
	const Stored *(*fetch)(void *arg);
	void *arg;
} Subject;

typedef struct Ratio
{
	int64 times;
	int64 per;
} Ratio;

/* A metric of the result. */
typedef struct Measure
{
	Str kind;
	Str name;
	Str unit;
	uint32 flags; /* those of table.h */

	uint32 source; /* a metric of the summary */
	Ratio ratio;
	bool only_runnable; /* takes only the samples of threads in that state */
} Measure;

typedef struct KindPlan
{
	VECTOR(Measure) measures;
	Str main_kind;	/* that of the default metric, unless it is empty */
	int64 duration; /* to give to the profile, or 0 */
} KindPlan;

extern KindPlan plan_kinds(const Subject *subject, const Stated *stated);

/* The number of the measure that is the default in a row of this kind. */
extern uint32 default_measure(const KindPlan *plan, const Summary *summary,
							  Str kind);

/* Whether a metric of the summary counts from the start of a process. */
extern bool is_counter(const Summary *summary, uint32 metric,
					   const Stated *stated);

#endif
