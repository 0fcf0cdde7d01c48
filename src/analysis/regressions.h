/*
 * regressions.h
 *		Which functions differ between two groups of rows by more than chance.
 */
#ifndef PROFILE_REGRESSIONS_H
#define PROFILE_REGRESSIONS_H

#include "analysis/observations.h"

#define FALSE_DISCOVERY_RATE 0.05

/* Of one weight of a function.  If it is not made, p and q are 1. */
typedef struct Test
{
	Moments sides[2]; /* over all rows */
	double p_value;
	double q_value;
} Test;

typedef struct Change
{
	Group group;
	bool in_app;
	Test self;
	Test total;
	bool is_cause; /* see causes.h */
} Change;

typedef struct Changes
{
	const Observations *observations;
	Change *functions; /* by their numbers */
	Change *all;	   /* follows those, if the whole is tested; else NULL */
	uint32 count;
	uint32 tests;
} Changes;

/* Tests the functions, and the whole if asked, as far as the rows suffice. */
extern Changes *test_changes(const Observations *o, bool test_all);

static inline double
test_delta(const Test *test)
{
	return test->sides[SIDE_B].mean - test->sides[SIDE_A].mean;
}

/* 1 for a rise that is more than chance, -1 for such a fall, else 0. */
static inline int
test_direction(const Test *test)
{
	return test->q_value < FALSE_DISCOVERY_RATE ? COMPARE(test_delta(test), 0)
												: 0;
}

/* That of the total, or else that of the self weight. */
static inline int
change_direction(const Change *change)
{
	int direction = test_direction(&change->total);

	return direction != 0 ? direction : test_direction(&change->self);
}

/* "slower", "faster", "added", "removed", or NULL. */
extern const char *change_verdict(const Changes *changes, const Change *change);

/* The changes' numbers, by the certainty of the self weight's. */
extern uint32 *changes_by_certainty(const Changes *changes);

/* Causes, then others with a verdict, then the rest; each by falling delta. */
extern uint32 *changes_by_cause(const Changes *changes);

#endif
