/*
 * rounding.c
 *		Fractional weights made whole, without changing their total.
 */
#include "base/rounding.h"

#include "base/decimal.h"

/* A remainder counts in parts of one: from minus half of them to under half. */
#define DECIMALS 18
#define PARTS INT64CONST(1000000000000000000)

bool
round_carrying(Str text, int scale, Remainder *remainder, int64 *weight)
{
	int decimals = DECIMALS;
	int64 one = PARTS;
	int64 scaled;
	int carry;
	bool exact;

	if (!decimal_to_int64(text, scale, weight, &exact))
		return false;
	if (exact)
		return true;

	/*
	 * Read the number again with as many decimals as int64 holds beside its
	 * whole part: 18 for 0.5, but 15 for 1234.5.  With no decimals it fits, as
	 * the call above has shown.
	 */
	while (!decimal_to_int64(text, scale + decimals, &scaled, NULL) && one > 1)
	{
		decimals--;
		one /= 10;
	}
	remainder->parts += scaled % one * (PARTS / one);
	carry = (remainder->parts >= PARTS / 2) - (remainder->parts < -PARTS / 2);
	remainder->parts -= carry * PARTS;
	*weight = scaled / one + carry;
	return true;
}
