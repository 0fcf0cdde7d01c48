/*
 * observed_state.h
 *		The state of profile_regressions() and profile_changes(), and its
 *		parallel support.
 */
#ifndef PROFILE_PG_AGGREGATES_OBSERVED_STATE_H
#define PROFILE_PG_AGGREGATES_OBSERVED_STATE_H

#include "pg/aggregates/aggregate.h"

#include "analysis/graph/diff.h"
#include "analysis/changes/observations.h"
#include "analysis/kinds/mixed.h"

/* What must be the same for all rows of a group. */
typedef struct Question
{
	Str metric;
	MetricClock clock; /* unless CLOCK_NONE, any metric of this clock will do */
	ScaleBy scale_by;
	GroupBy group_by;
	bool totals; /* true for profile_changes() */
	bool renamings;
} Question;

typedef struct ObservedState
{
	Question question;
	Observations *observations;
	int64 without_duration; /* rows skipped for having no duration */

	/*
	 * Some rows may lack the metric.  In case all do, the metrics of one row
	 * are kept for the message.
	 */
	bool metric_found;
	Str unit;
	Str other_metrics;
} ObservedState;

/* The state in the first argument, made if this is the first row. */
extern ObservedState *observed_state_for(FunctionCallInfo fcinfo,
										 Question question, Str other_metrics);

/* Notes that some row has the metric, in this unit. */
extern void observed_metric(ObservedState *state, Str unit);

#endif
