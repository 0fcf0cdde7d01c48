/*
 * noise.c
 *		How much a weight varies by chance, and the t-test of profile_changes().
 *
 * Each series has a dispersion among rows and one among producers.  Either is
 * first estimated from the series alone, and then moderated by what is expected
 * of a series of its size.  A one-way analysis of variance with random effects
 * turns the two into the variance of each side's mean.
 */
#include "analysis/changes/noise.h"

#include <math.h>

/* What is expected of a series counts as this many degrees of freedom. */
#define BORROWED_FREEDOM 6.0

/* Fewer series of one size say nothing about each other. */
#define MIN_PEERS 5

/*
 * The quantile of the peers' dispersions that is expected.  The median would be
 * too low, since most estimates of a variance are below its true value.
 */
#define PEER_QUANTILE (2.0 / 3)

typedef struct Estimate
{
	double dispersion;
	double freedom;
	double expected; /* the dispersion, by other evidence */
	double mean;	 /* over both sides' rows */
	int size_class;	 /* the logarithm of that, rounded */
} Estimate;

/*
 * Adds one side's evidence, from so many rows or producers.  Those that lack
 * the function say little about how it varies, and so add no freedom.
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

static int
compare_estimates(uint32 a, uint32 b, const void *arg)
{
	const Estimate *estimates = arg;

	DECIDE_BY(COMPARE(estimates[a].size_class, estimates[b].size_class));
	return COMPARE(estimates[a].dispersion, estimates[b].dispersion);
}

/*
 * The dispersion to expect in a size class, whose series are given in order.
 * A chain of calls repeats one series many times, so equal values count once.
 */
static double
expected_of_peers(const Estimate *estimates, const uint32 *ids, uint32 count)
{
	VECTOR(double) distinct = {0};
	double expected = 0;

	for (uint32 i = 0; i < count; i++)
	{
		const Estimate *peer = &estimates[ids[i]];
		double last = distinct.count > 0 ? VECTOR_LAST(distinct) : 0;

		if (peer->dispersion > last * (1 + 1e-9) + ROUNDING * peer->mean)
			VECTOR_PUSH(distinct) = peer->dispersion;
	}
	if (distinct.count >= MIN_PEERS)
		expected = distinct.items[(uint32) (distinct.count * PEER_QUANTILE)];
	VECTOR_FREE(distinct);
	return expected;
}

/*
 * A dispersion below the expected one is probably luck, and is raised towards
 * it.  One above is kept, since some functions do run in bursts, and it borrows
 * less freedom the further above it is.
 */
static void
moderate(Estimate *estimate, double expected)
{
	double borrowed = BORROWED_FREEDOM;

	if (estimate->dispersion > expected)
		borrowed *= expected / estimate->dispersion;
	else
		estimate->dispersion += (expected - estimate->dispersion) * borrowed /
								(borrowed + estimate->freedom);
	estimate->freedom = Max(estimate->freedom + borrowed, 1);
}

static void
moderate_all(Estimate *estimates, uint32 count)
{
	uint32 *order = sorted_ids(count, compare_estimates, estimates);

	for (uint32 first = 0, end = 0; first < count; first = end)
	{
		double expected;

		CHECK_FOR_INTERRUPTS();
		while (end < count && estimates[order[end]].size_class ==
								  estimates[order[first]].size_class)
			end++;
		expected = expected_of_peers(estimates, order + first, end - first);
		for (uint32 i = first; i < end; i++)
			moderate(&estimates[order[i]],
					 Max(expected, estimates[order[i]].expected));
	}
	pfree(order);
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
 * have too few rows to be told from rows.
 */
static bool
weigh_producers(const Observations *o, const Producers *sides,
				double *multiples)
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

	for (uint32 i = 0; i < count; i++)
		rows[i] = among_rows(o, i);
	moderate_all(rows, count);
	for (uint32 i = 0; i < count; i++)
	{
		for (int side = SIDE_A; side <= SIDE_B; side++)
			noise[i].dispersion[side] =
				rows[i].dispersion / (double) observed_rows(o, side);
		noise[i].freedom = rows[i].freedom;
	}
	if (sides && weigh_producers(o, sides, multiples))
	{
		Estimate *producers = new_array(Estimate, count);

		for (uint32 i = 0; i < count; i++)
		{
			CHECK_FOR_INTERRUPTS();
			producers[i] = among_producers(sides, i, &rows[i]);
		}
		moderate_all(producers, count);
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
