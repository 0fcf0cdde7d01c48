/*
 * history.h
 *		Each function's weight in one metric of a service, by hour and by day.
 *
 * Call history_begin(), then history_add() with the function sums of each
 * period and release, then history_end(), which builds the series.  Everything
 * is allocated in the current memory context.
 *
 * Functions are identified as by group_by 'stable', so a series continues from
 * one build to the next.  Its values are shares of the metric's total, called
 * the whole, so that load cancels.  For a snapshot metric, such as memory in
 * use, they are means per profile instead.  Frames that are only addresses, and
 * functions that are always light, have no series.
 */
#ifndef PROFILE_ANALYSIS_WATCH_HISTORY_H
#define PROFILE_ANALYSIS_WATCH_HISTORY_H

#include "analysis/identity/builds.h"
#include "analysis/watch/calendar.h"
#include "storage/function_table.h"

/* Each function has two series: its total weight and its self weight. */
#define SERIES_OF(function, is_self) (2 * (function) + ((is_self) ? 1 : 0))
#define FUNCTION_OF(series) ((series) / 2)
#define IS_SELF(series) ((series) % 2 == 1)

typedef struct History
{
	Profile *p; /* has the strings and frames */
	Str metric;
	StringId unit;
	bool is_snapshot;
	Calendar hourly;
	Calendar daily;

	VECTOR(Frame) keys;		  /* by frame */
	VECTOR(SourceFile) files; /* likewise */
	bool app_is_marked;
	Dict releases; /* the pairs of a period and a release that it has */

	/* These are set by history_end(). */
	uint32 *function_of; /* by frame */
	uint32 *shown;		 /* by function: its newest frame */
	uint32 function_count;
} History;

extern History *history_begin(Str metric, bool is_snapshot);

/* Interns another profile's frame.  Call it only before history_end(). */
extern uint32 history_add_frame(History *h, const Profile *from,
								const Frame *frame);

/* Adds the sums of one release in one period.  They must come in order. */
extern void history_add(History *h, Calendar *calendar, int64 hour, Str release,
						const FunctionTable *sums);

extern void history_end(History *h);

/* The function of another profile's frame, or NOT_FOUND if it is unknown. */
extern uint32 history_function(const History *h, const Profile *from,
							   const Frame *frame);

#endif
