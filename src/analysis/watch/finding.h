/*
 * finding.h
 *		A regression, from when it is found until it ends.
 */
#ifndef PROFILE_ANALYSIS_WATCH_FINDING_H
#define PROFILE_ANALYSIS_WATCH_FINDING_H

#include "analysis/watch/window.h"

#define NO_HOUR PG_INT64_MIN

/* In place of a frame or a series, this stands for the whole per profile. */
#define THE_WHOLE NOT_FOUND

typedef struct Hours
{
	int64 first;
	int64 end;
} Hours;

typedef struct Finding
{
	int64 id; /* 0 if it is new */
	uint32 frame;
	bool is_self;
	bool is_climb;
	int64 since;
	int64 until; /* NO_HOUR while it lasts */

	/* Its weights in the merges of these hours, which its link compares. */
	double before;
	double after;
	Hours before_hours;
	Hours after_hours;
	double peak; /* the greatest that `after` has been */

	/* Only for a new one. */
	StringId release;
	int64 found;
} Finding;

typedef VECTOR(Finding) Findings;

/* Describes a new rise.  The number is that of a series, or THE_WHOLE. */
extern Finding finding_open(const Window *w, uint32 number, const Rise *rise);

/* Gives it to another function, which the rise has turned out to be in. */
extern void finding_correct(Finding *finding, const Window *w, uint32 series,
							const Rise *rise);

/* Updates a finding that lasts, or ends it, by the periods before `end`. */
extern void finding_follow(Finding *finding, const History *h,
						   const Calendar *calendar, int end);

extern uint32 finding_series(const Finding *finding, const History *h);

extern Hours hours_of(const Calendar *calendar, Range periods);

#endif
