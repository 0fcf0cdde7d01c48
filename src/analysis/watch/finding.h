/*
 * finding.h
 *		A regression, from when it is found until it ends.
 *
 * A finding is a row of the store's findings in the making. finding_open()
 * dates the change point and chooses the hours to show on each side.
 * finding_follow() then keeps the later side up to date, and ends the finding
 * when most of the rise is gone or a snapshot metric has stopped growing.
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
	int64 until; /* NO_HOUR while it is open */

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

/* Moves a finding to another function, which has turned out to be the cause. */
extern void finding_correct(Finding *finding, const Window *w, uint32 series,
							const Rise *rise);

/* Updates or ends an open finding, given the periods before `end`. */
extern void finding_follow(Finding *finding, const History *h,
						   const Calendar *calendar, int end);

extern uint32 finding_series(const Finding *finding, const History *h);

extern Hours hours_of(const Calendar *calendar, Range periods);

#endif
