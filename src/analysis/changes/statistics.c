/*
 * statistics.c
 *		Running sums, Student's distribution and Welch's t-test.
 *
 * Neither PostgreSQL nor the C library has Student's distribution.  It is
 * computed here from the incomplete beta function.
 */
#include "analysis/changes/statistics.h"

#include <float.h>
#include <math.h>

/* Convergence takes a few dozen terms; this only bounds the loops. */
#define MAX_ITERATIONS 1000

void
moments_add(Moments *sum, Moments more)
{
	double step = more.mean - sum->mean;
	double part;

	if (more.count == 0)
		return;
	part = (double) more.count / (double) (sum->count + more.count);
	sum->squares += more.squares + step * step * (double) sum->count * part;
	sum->mean += step * part;
	sum->count += more.count;
}

static double
not_zero(double x)
{
	return fabs(x) < DBL_MIN ? DBL_MIN : x;
}

static double
log_beta(double a, double b)
{
	return lgamma(a) + lgamma(b) - lgamma(a + b);
}

/*
 * The regularized incomplete beta function of x, where y is 1 - x, as a
 * continued fraction evaluated by Lentz's method.  It converges quickly for x
 * below (a + 1) / (a + b + 2).
 */
static double
incomplete_beta(double a, double b, double x, double y)
{
	double fraction = 1;
	double upper = 1;
	double lower = 0;

	for (int i = 1; i < MAX_ITERATIONS; i++)
	{
		int m = i / 2;
		double term = (i % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x /
					  ((a + i - 1) * (a + i));

		lower = 1 / not_zero(1 + term * lower);
		upper = not_zero(1 + term / upper);
		fraction *= upper * lower;
		if (fabs(upper * lower - 1) < 4 * DBL_EPSILON)
			break;
	}
	return exp(a * log(x) + b * log(y) - log_beta(a, b)) / (a * fraction);
}

double
student_tails(double t, double freedom)
{
	double a = freedom / 2;
	double x = freedom / (freedom + t * t);
	double y = t * t / (freedom + t * t);

	if (x < (a + 1) / (a + 2.5))
		return incomplete_beta(a, 0.5, x, y);
	return y == 0 ? 1 : 1 - incomplete_beta(0.5, a, y, x);
}

static double
student_density(double t, double freedom)
{
	return exp(-(freedom + 1) / 2 * log1p(t * t / freedom) -
			   log_beta(freedom / 2, 0.5)) /
		   sqrt(freedom);
}

/*
 * The tails are convex, so Newton's method climbs to the answer without
 * overshooting.  It starts just below the answer for 0.05, from the first
 * terms of that answer's series in 1 / freedom.
 */
double
student_critical(double tails, double freedom)
{
	double t = 1.95996 + (2.372 + 2.822 / freedom) / freedom;

	for (int i = 0; i < MAX_ITERATIONS; i++)
	{
		double step = (student_tails(t, freedom) - tails) /
					  (2 * student_density(t, freedom));

		t += step;
		if (step < 1e-5 * t) /* the next would be about its square */
			break;
	}
	return t;
}

static double
variance_of(Moments m)
{
	return m.squares / (double) (m.count - 1);
}

/*
 * A few rows often agree by chance, above all in lacking a rare function, and
 * Welch's test mistakes that for certainty.  So the smaller side's variance has
 * a floor: the larger side's variance, times the fraction of rows by which the
 * smaller falls short.  The variance of the difference is then never less than
 * the larger side alone predicts.  Sides of equal size are not affected.
 */
static double
variance_of_mean(Moments m, Moments other)
{
	double short_by = 1 - (double) m.count / (double) other.count;

	return Max(variance_of(m), short_by * variance_of(other)) /
		   (double) m.count;
}

typedef struct Spread
{
	double error; /* of the difference; 0 if neither side varies */
	double freedom;
	double rounding;
} Spread;

static Spread
spread_of(Moments a, Moments b)
{
	double variance_a = variance_of_mean(a, b);
	double variance_b = variance_of_mean(b, a);
	double variance = variance_a + variance_b;
	Spread spread = {.rounding = ROUNDING * Max(a.mean, b.mean)};

	if (sqrt(variance) <= spread.rounding)
		return spread;
	spread.error = sqrt(variance);
	spread.freedom = variance * variance /
					 (variance_a * variance_a / (double) (a.count - 1) +
					  variance_b * variance_b / (double) (b.count - 1));
	return spread;
}

double
welch_p_value(Moments a, Moments b)
{
	Spread spread = spread_of(a, b);
	double difference = fabs(b.mean - a.mean);

	if (spread.error == 0)
		return difference <= spread.rounding ? 1 : 0;
	return student_tails(difference / spread.error, spread.freedom);
}

double
welch_margin(Moments a, Moments b)
{
	Spread spread = spread_of(a, b);

	if (spread.error == 0)
		return 0;
	return student_critical(INTERVAL_TAILS, spread.freedom) * spread.error;
}

int
compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *) a, *(const double *) b);
}

#define ST_SORT sort_doubles
#define ST_ELEMENT_TYPE double
#define ST_COMPARE(a, b) COMPARE(*(a), *(b))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

double
median(double *values, int count)
{
	sort_doubles(values, count);
	return count == 0 ? 0 : (values[count / 2] + values[(count - 1) / 2]) / 2;
}

double
interquartile_mean(double *values, int count)
{
	int dropped = (count + 1) / 4; /* at each end */
	double sum = 0;

	sort_doubles(values, count);
	for (int i = dropped; i < count - dropped; i++)
		sum += values[i];
	return count == 0 ? 0 : sum / (count - 2 * dropped);
}

double
robust_deviation(double *values, int count)
{
	double limit;
	double squares = 0;

	for (int i = 0; i < count; i++)
		values[i] = fabs(values[i]);
	limit = 2.5 * NORMAL_SCALE * median(values, count);
	for (int i = 0; i < count; i++)
		squares += pow(Min(values[i], limit), 2);
	return count == 0 ? 0 : sqrt(squares / count);
}

double
neighbour_deviation(double *values, int count)
{
	int steps = Max(count - 1, 0);
	double trend;

	for (int i = 0; i < steps; i++)
		values[i] = values[i + 1] - values[i];
	trend = median(values, steps);
	for (int i = 0; i < steps; i++)
		values[i] -= trend;
	return robust_deviation(values, steps) / M_SQRT2;
}
