/*
 * rounding.c
 *		Fractional weights made whole, without changing their total.
 */
#include "base/rounding.h"

#include "base/decimal.h"

/* A remainder is in units of 1 / PARTS, and lies in [-0.5, 0.5). */
#define DECIMALS 18
#define PARTS INT64CONST(1000000000000000000)

/* A survey keeps fewer decimals, so that SMALL_TOTAL fits in an int64. */
#define SURVEY_DECIMALS 15
#define SURVEY_ONE INT64CONST(1000000000000000)
#define SMALL_TOTAL (50 * SURVEY_ONE)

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

void
survey_add(Survey *survey, Str text)
{
	Survey one = {SMALL_TOTAL};
	int64 parts;
	bool exact;

	if (decimal_to_int64(text, SURVEY_DECIMALS, &parts, &exact))
		one = (Survey){Min(Max(parts, -parts), SMALL_TOTAL),
					   !exact || parts % SURVEY_ONE != 0};
	survey_combine(survey, one);
}

void
survey_combine(Survey *survey, Survey other)
{
	survey->total = Min(survey->total + other.total, SMALL_TOTAL);
	survey->has_fractions |= other.has_fractions;
}

bool
survey_is_large(Survey survey)
{
	return survey.total >= SMALL_TOTAL;
}

int
survey_scale(Survey survey)
{
	int scale = 6;

	if (!survey.has_fractions || survey_is_large(survey))
		return 0;

	/* Multiply by 1,000 until the scaled total is at least 1,000. */
	for (int64 total = survey.total;
		 total < SURVEY_ONE / 1000 && scale < SURVEY_DECIMALS; total *= 1000)
		scale += 3;
	return scale;
}
