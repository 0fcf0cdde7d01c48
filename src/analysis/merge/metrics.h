/*
 * metrics.h
 *		Which metric a function is asked for.
 */
#ifndef PROFILE_ANALYSIS_MERGE_METRICS_H
#define PROFILE_ANALYSIS_MERGE_METRICS_H

#include "model/summary.h"

/* The metric of this name, or the default for NO_STR.  Absence is an error. */
extern uint32 choose_metric(const Summary *summary, Str name);

/* Likewise for two profiles.  One may lack the metric, or be NULL. */
extern const MetricTotal *choose_shared_metric(const Summary *a,
											   const Summary *b, Str name);

/* For that error: the metrics of two profiles, either of which may be NULL. */
extern char *list_metrics(const Summary *a, const Summary *b);

#endif
