/*
 * dispersion.c
 *		Estimates the change that functions share, and their scatter around it.
 */
#include "analysis/watch/dispersion.h"

#include <math.h>

#include "analysis/changes/statistics.h"

#define MIN_ESTIMATES 5
#define ITERATIONS 6

/* An estimate more than this many standard deviations off is a real change. */
#define OUTLIER_Z 3

/*
 * The iteration starts high.  From a low start, it would reject all precise
 * estimates that deviate as outliers, and never rise.
 */
#define INITIAL_DISPERSION 0.12

/* No ratio is taken to be more precise than this. */
#define MIN_VARIANCE 1e-6

double
median_ratio(RatioEstimate *estimates, uint32 count)
{
	double left = 0;

	qsort(estimates, count, sizeof(RatioEstimate), compare_doubles);
	for (uint32 i = 0; i < count; i++)
		left += estimates[i].weight / 2;
	for (uint32 i = 0; count > 1 && i < count; i++)
	{
		left -= estimates[i].weight;
		if (left <= ROUNDING)
			return estimates[i].ratio > 0 ? estimates[i].ratio : 1;
	}
	return 1;
}

/* Maximum likelihood by Fisher scoring, on the estimates that fit so far. */
double
dispersion_around(const RatioEstimate *estimates, uint32 count, double typical,
				  bool is_expected)
{
	double variance = INITIAL_DISPERSION * INITIAL_DISPERSION;
	double error = 0;

	if (count < MIN_ESTIMATES)
		return NAN;
	for (int round = 0; round < ITERATIONS; round++)
	{
		double sum = 0;
		double precision = 0;

		for (uint32 i = 0; i < count; i++)
		{
			double square = pow(estimates[i].ratio - typical, 2);
			double all = estimates[i].variance + variance + MIN_VARIANCE;

			if (square > OUTLIER_Z * OUTLIER_Z * (all + error))
				continue;
			sum += (square - estimates[i].variance) / (all * all);
			precision += 1 / (all * all);
		}
		if (precision == 0)
			break;
		variance = Max(sum / precision, 0);
		error = sqrt(2 / precision);
	}
	return sqrt(variance + (is_expected ? error : 0) + Min(variance, error));
}
