/*
 * decimal.h
 *		Exact decimal numbers, from text.
 *
 * A timestamp such as 1798199700.5901687 has more digits than a double, and
 * strtod follows the locale, so no number in a profile goes through either.
 */
#ifndef PROFILE_DECIMAL_H
#define PROFILE_DECIMAL_H

#include "base/base.h"

/*
 * Reads [-]digits[.digits][e[+-]digits], where one side of the point may be
 * empty, times 10 to the power of scale, rounding halves away from zero.
 * Returns false if the text is no such number or the result is not within
 * plus or minus PG_INT64_MAX.  If exact is given, it tells whether rounding
 * changed nothing.
 */
extern bool decimal_to_int64(Str text, int scale, int64 *result, bool *exact);

/*
 * Appends a number in canonical form: 1.50, 15e-1 and 1.5 all give 1.5.
 * Returns false if the text is not a number, or if its exponent is too large.
 */
extern bool decimal_append_canonical(StringInfo out, Str text);

/* Appends value divided by 10 to the power of scale, in canonical form. */
extern void decimal_append(StringInfo out, int64 value, int scale);

#endif
