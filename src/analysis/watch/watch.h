/*
 * watch.h
 *		Goes through a history hour by hour, and opens and ends findings.
 *
 * What is decided at an hour depends on no later one, so it hardly matters
 * whether the watch runs each hour or once.
 */
#ifndef PROFILE_ANALYSIS_WATCH_WATCH_H
#define PROFILE_ANALYSIS_WATCH_WATCH_H

#include "analysis/watch/history.h"
#include "storage/value.h"

#define NO_HOUR PG_INT64_MIN

typedef struct Finding
{
	int64 id; /* 0 if it is new */
	uint32 frame;
	bool is_self;
	bool is_climb;
	double before;
	double after;
	double peak; /* the greatest that `after` has been */
	int64 since;
	int64 until; /* NO_HOUR while it lasts */

	/* Only for a new one. */
	StringId release;
	int64 compared[2][2]; /* the first and end hour of each side */
} Finding;

/* The merge of the periods that begin in these hours, or NULL. */
typedef const Value *(*MergeReader)(const Timeline *line, int64 first,
									int64 end, void *arg);

typedef struct Watch
{
	History *history;
	VECTOR(Finding) findings; /* start with those that last */
	MergeReader read_merge;
	void *arg;
} Watch;

/* Looks at the periods that end after this hour has begun. */
extern void watch_from(Watch *watch, int64 hour);

#endif
