/*
 * history.h
 *		Each function's weight in one metric of a service, by hour and by day.
 *
 * Functions are identified as by group_by 'stable', so a series continues from
 * one build to the next.  A value is a share of the whole, which cancels load.
 * For a level, such as memory in use, it is the mean per profile instead.
 * A frame that is only an address in one build has no series.
 */
#ifndef PROFILE_ANALYSIS_WATCH_HISTORY_H
#define PROFILE_ANALYSIS_WATCH_HISTORY_H

#include "analysis/identity/builds.h"
#include "analysis/watch/calendar.h"
#include "storage/function_table.h"

/* Each function has two series. */
#define SERIES_OF(function, is_self) (2 * (function) + ((is_self) ? 1 : 0))
#define FUNCTION_OF(series) ((series) / 2)
#define IS_SELF(series) ((series) % 2 == 1)

typedef struct History
{
	Profile *p; /* has the strings and frames */
	Str metric;
	StringId unit;
	bool is_level;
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

extern History *history_begin(Str metric, bool is_level);

/* The number here of another profile's frame.  Only before history_end(). */
extern uint32 history_add_frame(History *h, const Profile *from,
								const Frame *frame);

/* Adds the sums of one release in one period.  They must come in order. */
extern void history_add(History *h, Calendar *calendar, int64 hour, Str release,
						const FunctionTable *sums);

extern void history_end(History *h);

/* The function of another profile's frame, or NOT_FOUND if it has no series. */
extern uint32 history_function(const History *h, const Profile *from,
							   const Frame *frame);

#endif
