/*
 * regressions.h
 *		Which functions differ between two groups of rows by more than chance.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_REGRESSIONS_H
#define PROFILE_ANALYSIS_CHANGES_REGRESSIONS_H

#include "analysis/changes/noise.h"

#define FALSE_DISCOVERY_RATE 0.05

/*
 * The whole is tested apart from the functions, whose number would otherwise
 * hide its change.  Its q-value is its p-value times this.
 */
#define WHOLE_STRICTNESS 5

/*
 * The test of one function's self or total weight.  If it was not run, p and q
 * are 1.
 */
typedef struct Test
{
	Moments sides[2];	/* over all rows */
	const Noise *noise; /* NULL for Welch's test of profile_regressions() */
	double p_value;
	double q_value;
} Test;

typedef struct Change
{
	Group group;
	bool in_app;
	Test self;
	Test total;

	const struct Change *renamed_from; /* or NULL; see renamings.h */

	/* See causes.h. */
	bool is_cause;
	const Test *witness; /* or NULL */
} Change;

typedef struct Changes
{
	const Observations *observations;
	Change *functions; /* by their numbers */
	Change *all;	   /* follows those, if the whole is tested; else NULL */
	uint32 count;
	uint32 tests;
} Changes;

/*
 * Tests the functions, and the whole profile unless the weights are shares,
 * provided that there are enough rows.
 */
extern Changes *test_changes(const Observations *o);

/* Half the 95% interval of test_delta(), for a test that was run. */
extern double test_margin(const Test *test);

/*
 * For each change, the rise of its total that would get a verdict four times in
 * five, if nothing else changed.  The rows must suffice.
 */
extern double *detectable_rises(const Changes *changes);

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

/*
 * The direction of the total's test, else of the self weight's, else of the
 * witness.
 */
static inline int
change_direction(const Change *change)
{
	int direction = test_direction(&change->total);

	if (direction == 0)
		direction = test_direction(&change->self);
	if (direction == 0 && change->witness)
		direction = test_direction(change->witness);
	return direction;
}

static inline double
change_q_value(const Change *change)
{
	return change->witness ? change->witness->q_value
						   : Min(change->self.q_value, change->total.q_value);
}

/* "slower", "faster", "added", "removed", "renamed" or NULL. */
extern const char *change_verdict(const Changes *changes, const Change *change);

/*
 * The changes' numbers, with the most significant change in self weight first.
 */
extern uint32 *changes_by_certainty(const Changes *changes);

/* Causes, then others with a verdict, then the rest; each by falling delta. */
extern uint32 *changes_by_cause(const Changes *changes);

#endif
