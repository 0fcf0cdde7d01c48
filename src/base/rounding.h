/*
 * rounding.h
 *		Fractional weights made whole, without changing their total.
 *
 * Rounding each weight alone would turn a thousand counts of 0.4 into nothing.
 * Here what one rounding leaves over goes to the next weight, so the sum so
 * far is always the exact sum, rounded.
 */
#ifndef PROFILE_ROUNDING_H
#define PROFILE_ROUNDING_H

#include "base/base.h"

/* What is left over from a series of weights.  Start it zeroed. */
typedef struct Remainder
{
	int64 parts;
} Remainder;

/*
 * Like decimal_to_int64(), but carries the remainder.  A weight that is not
 * negative is never rounded to a negative one.  Up to 18 digits of each weight
 * are used.
 */
extern bool round_carrying(Str text, int scale, Remainder *remainder,
						   int64 *weight);

/*
 * If counts have fractions and a small total, as seconds may, rounding distorts
 * their shares even with the carry.  A survey sums all counts beforehand, to
 * choose a scale for them.  Start it zeroed.
 */
typedef struct Survey
{
	int64 total; /* of absolute values, in fixed point, capped at 50 */
	bool has_fractions;
} Survey;

/* Text that is no number counts as a large one. */
extern void survey_add(Survey *survey, Str text);

/* Adds another survey's counts. */
extern void survey_combine(Survey *survey, Survey other);

/* Whether the total is so large that the scale will be 0 whatever follows. */
extern bool survey_is_large(Survey survey);

/*
 * The power of ten by which to multiply the counts: 0, unless they have
 * fractions and total under 50.  Then it is 6, so that files from one source
 * agree and can be merged, or more where even that leaves too little.
 */
extern int survey_scale(Survey survey);

/* It is 0 only if both numbers are.  Neither may be PG_INT64_MIN. */
static inline int64
greatest_common_divisor(int64 a, int64 b)
{
	while (b != 0)
	{
		int64 remainder = a % b;

		a = b;
		b = remainder;
	}
	return llabs(a);
}

#endif
