/*
 * comparison.h
 *		Decides which changes between two sides fail pgprofile check.
 *
 * Under --scale-by there is one test.  Without it there are two.  Functions are
 * judged by their shares, which depend least on load.  Shares cannot show that
 * everything got slower, so the whole is also judged by its weight per profile.
 */
#ifndef PGPROFILE_COMMANDS_COMPARISON_H
#define PGPROFILE_COMMANDS_COMPARISON_H

#include "pgprofile/commands/changes.h"

/* From the least to the most important for the exit status. */
typedef enum Outcome
{
	OUTCOME_SKIPPED, /* under --all-services, there is nothing new to compare */
	OUTCOME_PASSED,
	OUTCOME_TOO_FEW,
	OUTCOME_ERROR,
	OUTCOME_REGRESSION,
} Outcome;

/* What a change must reach to be a regression. */
typedef struct Thresholds
{
	double min_delta;
	double max_q_value;
} Thresholds;

typedef struct ChangeList
{
	Change *items;
	int count;
} ChangeList;

typedef struct Comparison
{
	Sides sides;
	const char *scale_by; /* NULL for the default */
	Outcome outcome;
	long producers[2]; /* as in Changes */
	ChangeList regressions;
	ChangeList others; /* the other causes */
	ChangeList renamings;

	/*
	 * The largest rise that could have gone undetected, and that of the whole.
	 */
	double detectable;
	double detectable_in_whole; /* 0 if it has a verdict, or was not tested */
} Comparison;

/* It must run in a transaction, which stays usable if a query fails. */
extern Comparison compare_sides(Sides sides, Thresholds thresholds);

#endif
