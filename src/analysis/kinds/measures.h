/*
 * measures.h
 *		A plan: the metrics that a store should have of a profile.
 */
#ifndef PROFILE_ANALYSIS_KINDS_MEASURES_H
#define PROFILE_ANALYSIS_KINDS_MEASURES_H

#include "storage/stored.h"

/*
 * The profile.  Most plans need only its summary, so the rest is fetched on
 * demand, unless it is in memory.
 */
typedef struct Subject
{
	const Summary *summary;
	const Stored *(*fetch)(void *arg);
	void *arg;
	const Profile *profile; /* or NULL */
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

#define for_each_measure(m, plan)                                              \
	for (Measure * (m) = (plan)->measures.items;                               \
		 (m) < (plan)->measures.items + (plan)->measures.count; (m)++)

/* The measure of this name, or NULL. */
extern Measure *find_measure(const KindPlan *plan, Str name);

/* Gives a measure the standard form of a name and a unit. */
extern void set_metric(Measure *m, Str name, Str unit);

/* Renames a measure, if that is needed to tell a store that it is a level. */
extern void make_level(Measure *m);

/* Whether no earlier measure has this one's kind. */
extern bool begins_kind(const KindPlan *plan, const Measure *m);

#endif
