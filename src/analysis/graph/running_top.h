/*
 * running_top.h
 *		Sums by function that grow as an aggregate's rows arrive.
 *
 * A plain row is added at once.  Thin rows are first summed by stack, and their
 * symbols are decoded once the scan seems to have left their batch.  So no row
 * is kept.  And since the work is done during the scan, the processes of a
 * parallel plan each take rows as fast as they can finish them.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_RUNNING_TOP_H
#define PROFILE_ANALYSIS_GRAPH_RUNNING_TOP_H

#include "analysis/graph/top.h"

typedef struct RunningTop RunningTop;

/* It grows in the given context. */
extern RunningTop *running_top_begin(MemoryContext context,
									 const MetricTotal *metric);

extern const MetricTotal *running_top_metric(const RunningTop *top);

/*
 * These add a row that has the metric.  The caller must see that the rows'
 * totals add up without overflow.
 */
extern void running_top_add_plain(RunningTop *top, const Stored *plain);

/*
 * Declines the row, and returns false, if its symbols have been decoded before.
 * Its batch is then scattered, or is shared by the groups of a query, and a
 * merge reads it more cheaply.
 */
extern bool running_top_add_thin(RunningTop *top, const Stored *thin,
								 HeldSymbols *symbols);

/* Whether a negative weight has been met, which makes the sums useless. */
extern bool running_top_has_failed(const RunningTop *top);

/* The sums of all rows so far, or NULL if they have failed. */
extern const Tallies *running_top_sums(RunningTop *top);

#endif
