/*
 * noise.c
 *		How much a weight varies by chance, and the t-test of profile_changes().
 *
 * Each series has a dispersion among rows and one among producers.  Either is
 * first estimated from the series alone, and then moderated by what is expected
 * of a series of its size; see dispersion.h.  A one-way analysis of variance
 * with random effects turns the two into the variance of each side's mean.
 */
#include "analysis/changes/noise.h"

#include <math.h>

#include "analysis/changes/dispersion.h"

/*
 * Adds one side's evidence, from a number of rows or producers.  Those that
 * lack the function say little about how it varies, and so add no freedom.
 */
static void
add_side(Estimate *estimate, Scatter scatter, int64 count)
{
	double freedom = (double) Min(count - 1, scatter.nonzero);

	if (freedom <= 0 || scatter.mean <= 0)
		return;
	estimate->freedom += freedom;
	estimate->dispersion +=
		(scatter.squares / (double) (count - 1) / scatter.mean -
		 estimate->dispersion) *
		freedom / estimate->freedom;
}

/*
 * The estimate among rows.  Until its peers say more, a series is expected to
 * vary as a count of samples does: by Poisson's law, or for a share by the
 * binomial one.
 */
static Estimate
among_rows(const Observations *o, uint32 series)
{
	double rows =
		(double) (observed_rows(o, SIDE_A) + observed_rows(o, SIDE_B));
	Estimate estimate = {0};

	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		Moments all = observed_series(o, series, side);

		add_side(&estimate,
				 (Scatter){all.mean, all.squares,
						   observed_sums(o, series)[side].count},
				 all.count);
		estimate.mean += all.mean * (double) all.count / rows;
	}
	estimate.expected = o->sample_weights / rows;
	if (o->are_shares)
		estimate.expected *= Max(1 - estimate.mean, 0);
	if (estimate.mean > 0)
		estimate.size_class = (int) lround(log(estimate.mean));
	return estimate;
}

/* Producers are expected to differ at least as much as their rows make them. */
static Estimate
among_producers(const Producers *sides, uint32 series, const Estimate *rows)
{
	Estimate estimate = {.expected = rows->dispersion,
						 .mean = rows->mean,
						 .size_class = rows->size_class};

	for (int side = SIDE_A; side <= SIDE_B; side++)
		add_side(&estimate, producers_scatter(&sides[side], series),
				 sides[side].sample.count);
	return estimate;
}

/*
 * What is peculiar to a producer on both sides cancels in their difference.  So
 * as far as the sides overlap, the estimate among producers gives way to one of
 * how their changes differ.  More of it remains if the sides differ by more
 * than the pairs do, as when one new host is unlike all the others.
 */
static Estimate
among_pairs(const Observations *o, const Pairing *pairing, uint32 series,
			Estimate estimate)
{
	double means[] = {observed_series(o, series, SIDE_A).mean,
					  observed_series(o, series, SIDE_B).mean};
	Scatter scatter;
	double freedom;
	double unseen;	 /* the change that the pairs do not show */
	double unpaired; /* what remains of the estimate among producers */

	if (means[SIDE_A] <= 0 || means[SIDE_B] <= 0)
		return estimate;
	scatter = pairs_scatter(pairing, series, means);
	freedom = (double) Min(pairing->count - 1, scatter.nonzero);
	unseen = sqrt(means[SIDE_B]) - sqrt(means[SIDE_A]) - scatter.mean;
	unpaired = unseen * unseen /
			   (1 / (double) observed_rows(o, SIDE_A) +
				1 / (double) observed_rows(o, SIDE_B));
	unpaired = Max(Min(unpaired, estimate.dispersion),
				   (1 - pairing->overlap) * estimate.dispersion);
	estimate.dispersion =
		pairing->overlap * scatter.squares / (pairing->count - 1) + unpaired;
	estimate.freedom += (freedom - estimate.freedom) * pairing->overlap;
	return estimate;
}

/* The estimates among producers, paired where that helps. */
static Estimate *
estimate_producers(const Observations *o, const Producers *sides,
				   const Estimate *rows, uint32 count)
{
	int64 counts[] = {observed_rows(o, SIDE_A), observed_rows(o, SIDE_B)};
	Pairing pairing = producers_pair(sides, counts);
	Estimate *producers = new_array(Estimate, count);
	Estimate *paired = pairing.count > 1 ? new_array(Estimate, count) : NULL;

	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		producers[i] = among_producers(sides, i, &rows[i]);
		if (paired)
			paired[i] = among_pairs(o, &pairing, i, producers[i]);
	}
	if (paired)
	{
		choose_paired(producers, paired, count);
		pfree(paired);
	}
	return producers;
}

/*
 * Suppose that rows vary by W within a producer, and producers' true means by
 * B.  Then the dispersion among rows estimates W + kB, and that among producers
 * W + nB, where n is about a producer's number of rows and k is about 1.  The
 * mean of a side's N rows varies by W/N + hB, where h is the sum of the squares
 * of the producers' fractions of N.
 *
 * That is (W + kB)/N plus a multiple of the difference of the two dispersions.
 * This computes that multiple for each side, and returns false if the producers
 * have too few rows to be told from rows.  It also sets *included to k/n.
 */
static bool
weigh_producers(const Observations *o, const Producers *sides,
				double *multiples, double *included)
{
	Division all[2];
	double k = 0;
	double n = 0;
	double row_freedom = 0;
	double producer_freedom = 0;

	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		Division sample = sample_division(&sides[side]);

		all[side] = producers_division(&sides[side], observed_rows(o, side));
		k += all[side].rows - all[side].squares / all[side].rows;
		row_freedom += all[side].rows - 1;
		if (sample.count == 0)
			continue;
		n += sample.rows - sample.squares / sample.rows;
		producer_freedom += sample.count - 1;
	}
	k /= row_freedom;
	n /= producer_freedom;
	if (n - k < 0.25)
		return false;
	*included = k / n;
	for (int side = SIDE_A; side <= SIDE_B; side++)
		multiples[side] =
			(all[side].squares / all[side].rows - k) / all[side].rows / (n - k);
	return true;
}

/* Adds the producers' differences, with Satterthwaite's degrees of freedom. */
static void
add_producers(Noise *noise, const Estimate *rows, const Estimate *producers,
			  const double *multiples)
{
	double dispersion = Max(producers->dispersion, rows->dispersion);
	double sum = 0;
	double part; /* of the variance that rests on the producers' estimate */

	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		noise->dispersion[side] +=
			multiples[side] * (dispersion - rows->dispersion);
		sum += noise->dispersion[side];
	}
	if (sum == 0)
		return;
	part = Min((multiples[SIDE_A] + multiples[SIDE_B]) * dispersion / sum, 1);
	noise->freedom = 1 / (part * part / producers->freedom +
						  (1 - part) * (1 - part) / rows->freedom);
}

Noise *
estimate_noise(const Observations *o)
{
	uint32 count = SELF_SERIES(o->functions.count);
	const Producers *sides = observed_producers(o);
	Estimate *rows = new_array(Estimate, count);
	Noise *noise = new_array(Noise, count);
	double multiples[2];
	double included;

	for (uint32 i = 0; i < count; i++)
		rows[i] = among_rows(o, i);
	moderate_rows(rows, count);
	for (uint32 i = 0; i < count; i++)
	{
		for (int side = SIDE_A; side <= SIDE_B; side++)
			noise[i].dispersion[side] =
				rows[i].dispersion / (double) observed_rows(o, side);
		noise[i].freedom = rows[i].freedom;
	}
	if (sides && weigh_producers(o, sides, multiples, &included))
	{
		Estimate *producers = estimate_producers(o, sides, rows, count);

		moderate_producers(producers, rows, count, included);
		for (uint32 i = 0; i < count; i++)
			add_producers(&noise[i], &rows[i], &producers[i], multiples);
		pfree(producers);
	}
	pfree(rows);
	return noise;
}

/*
 * The variance of b - a if nothing changed.  That depends on the true mean,
 * for which there are two estimates: the pooled mean, and the midpoint of the
 * square roots.  Counts are skewed, so the first is too low when a small side
 * rises, and the second when it falls.  The greater is taken.
 */
static double
variance_by_chance(const Noise *noise, double a, double b)
{
	const double *dispersion = noise->dispersion;
	double middle = (sqrt(a) + sqrt(b)) / 2;

	return Max(dispersion[SIDE_B] * a + dispersion[SIDE_A] * b,
			   (dispersion[SIDE_A] + dispersion[SIDE_B]) * middle * middle);
}

double
noise_p_value(const Noise *noise, double a, double b)
{
	double error = sqrt(variance_by_chance(noise, a, b));
	double rounding = ROUNDING * Max(a, b);

	if (fabs(b - a) <= rounding)
		return 1;
	if (error <= rounding)
		return 0;
	return student_tails((b - a) / error, noise->freedom);
}

/* The interval must also hold if the means do differ. */
double
noise_margin(const Noise *noise, double a, double b)
{
	double variance =
		Max(variance_by_chance(noise, a, b),
			noise->dispersion[SIDE_A] * a + noise->dispersion[SIDE_B] * b);

	return student_critical(INTERVAL_TAILS, noise->freedom) * sqrt(variance);
}

/* Solves rise = t * sqrt(variance_by_chance()) for each of its two forms. */
double
noise_rise(const Noise *noise, double a, double t)
{
	double sum =
		t * t * (noise->dispersion[SIDE_A] + noise->dispersion[SIDE_B]);
	double half = t * t * noise->dispersion[SIDE_A] / 2;

	return Max(half + sqrt(half * half + sum * a), sqrt(sum * a) + sum / 4);
}
