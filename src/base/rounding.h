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
 * Like decimal_to_int64(), with the remainder carried.  A weight that is not
 * negative stays so.  Of each, 18 digits count.
 */
extern bool round_carrying(Str text, int scale, Remainder *remainder,
						   int64 *weight);

#endif
