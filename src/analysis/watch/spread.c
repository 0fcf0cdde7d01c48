/*
 * spread.c
 *		How the functions of a service moved together, and how much apart.
 */
#include "analysis/watch/spread.h"

#include <math.h>

#include "analysis/changes/statistics.h"

#define LEAST_VOTES 5
#define ROUNDS 6

/* A vote further off than so many standard deviations is a real change. */
#define OUTLYING 3

/*
 * The search begins high.  From below, it would take all precise votes that
 * stray for real changes, and stay there.
 */
#define FIRST_SPREAD 0.12

/* No ratio is taken to be more precise than this. */
#define LEAST_VARIANCE 1e-6

double
typical_ratio(Vote *votes, uint32 count)
{
	double left = 0;

	qsort(votes, count, sizeof(Vote), compare_doubles);
	for (uint32 i = 0; i < count; i++)
		left += votes[i].weight / 2;
	for (uint32 i = 0; count > 1 && i < count; i++)
	{
		left -= votes[i].weight;
		if (left <= ROUNDING)
			return votes[i].ratio > 0 ? votes[i].ratio : 1;
	}
	return 1;
}

/* Each round is a step of Fisher's scoring, on the votes that fit so far. */
double
spread_around(const Vote *votes, uint32 count, double typical, bool is_expected)
{
	double variance = FIRST_SPREAD * FIRST_SPREAD;
	double error = 0;

	if (count < LEAST_VOTES)
		return NAN;
	for (int round = 0; round < ROUNDS; round++)
	{
		double sum = 0;
		double precision = 0;

		for (uint32 i = 0; i < count; i++)
		{
			double square = pow(votes[i].ratio - typical, 2);
			double all = votes[i].variance + variance + LEAST_VARIANCE;

			if (square > OUTLYING * OUTLYING * (all + error))
				continue;
			sum += (square - votes[i].variance) / (all * all);
			precision += 1 / (all * all);
		}
		if (precision == 0)
			break;
		variance = Max(sum / precision, 0);
		error = sqrt(2 / precision);
	}
	return sqrt(variance + (is_expected ? error : 0) + Min(variance, error));
}
