/*
 * watch.h
 *		Goes through a history hour by hour, and opens and ends findings.
 *
 * What is decided at an hour depends on no later one, so it hardly matters
 * whether the watch runs each hour or once.
 */
#ifndef PROFILE_ANALYSIS_WATCH_WATCH_H
#define PROFILE_ANALYSIS_WATCH_WATCH_H

#include "analysis/watch/finding.h"
#include "storage/value.h"

/* The merge of the periods that begin in these hours, or NULL. */
typedef const Value *(*MergeReader)(const Calendar *calendar, Hours hours,
									void *arg);

typedef struct Watch
{
	History *history;
	Findings findings; /* start with those that last */
	MergeReader read_merge;
	void *arg;
} Watch;

/* Looks at the periods that end after this hour has begun. */
extern void watch_from(Watch *watch, int64 hour);

#endif
