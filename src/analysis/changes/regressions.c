/*
 * regressions.c
 *		Which functions differ between two groups of rows by more than chance.
 */
#include "analysis/changes/regressions.h"

#include <math.h>

/* A normal variable is below this four times in five. */
#define POWER_QUANTILE 0.8416

/* Beyond this, more degrees of freedom hardly change a critical value. */
#define MAX_FREEDOM 200

typedef struct TestList
{
	Test **items;
	uint32 count;
} TestList;

/* Makes the test of a series, and returns whether it could be run. */
static bool
make_test(Test *test, const Observations *o, const Noise *noise, uint32 series)
{
	Moments a = observed_series(o, series, SIDE_A);
	Moments b = observed_series(o, series, SIDE_B);

	*test = (Test){{a, b}, noise ? &noise[series] : NULL, 1, 1};
	if (!observations_suffice(o) || a.mean + b.mean == 0)
		return false;
	test->p_value = noise ? noise_p_value(test->noise, a.mean, b.mean)
						  : welch_p_value(a, b);
	return true;
}

static int
compare_p_values(uint32 a, uint32 b, const void *arg)
{
	const TestList *made = arg;

	return COMPARE(made->items[a]->p_value, made->items[b]->p_value);
}

/* The Benjamini-Hochberg step-up procedure, from the largest p-value down. */
static void
set_q_values(const TestList *made)
{
	uint32 *order = sorted_ids(made->count, compare_p_values, made);
	double q_value = 1;

	for (uint32 rank = made->count; rank > 0; rank--)
	{
		Test *test = made->items[order[rank - 1]];

		q_value = Min(q_value, test->p_value * made->count / rank);
		test->q_value = q_value;
	}
}

/* Where the profiler marks the application, nothing is guessed. */
static uint32
trait_of_application(const Observations *o)
{
	for (uint32 i = 0; i < o->functions.count; i++)
		if (o->functions.items[i].traits & MARKED_APP)
			return MARKED_APP;
	return GUESSED_APP;
}

Changes *
test_changes(const Observations *o)
{
	Changes *changes = palloc0(sizeof(Changes));
	uint32 application = trait_of_application(o);
	TestList made = {new_array(Test *, 2 * o->functions.count)};
	const Noise *noise =
		o->totals && observations_suffice(o) ? estimate_noise(o) : NULL;

	changes->observations = o;
	changes->count = o->functions.count + !o->are_shares;
	changes->functions = new_array(Change, changes->count);
	for (uint32 i = 0; i < o->functions.count; i++)
	{
		const Function *function = &o->functions.items[i];
		Change *change = &changes->functions[i];

		CHECK_FOR_INTERRUPTS();
		change->group = function->group;
		group_end(&change->group);
		change->in_app = function->traits & application;
		if (make_test(&change->self, o, noise, SELF_SERIES(i)))
			made.items[made.count++] = &change->self;
		if (make_test(&change->total, o, noise, TOTAL_SERIES(i)))
			made.items[made.count++] = &change->total;
	}
	if (!o->are_shares)
	{
		Change *all = &changes->functions[o->functions.count];

		all->self =
			(Test){{{observed_rows(o, SIDE_A)}, {observed_rows(o, SIDE_B)}},
				   NULL,
				   1,
				   1};
		make_test(&all->total, o, noise, WHOLE_SERIES);
		all->total.q_value = Min(WHOLE_STRICTNESS * all->total.p_value, 1);
		changes->all = all;
	}
	set_q_values(&made);
	changes->tests = Max(made.count, 1);
	return changes;
}

double
test_margin(const Test *test)
{
	Moments a = test->sides[SIDE_A];
	Moments b = test->sides[SIDE_B];

	return test->noise ? noise_margin(test->noise, a.mean, b.mean)
					   : welch_margin(a, b);
}

/*
 * A function that few rows have has few degrees of freedom.  After a rise, all
 * the rows or producers of side B would have it.  It would have the freedom
 * that they give, or the least of any function that they all have already.
 */
static double
freedom_after_rise(const Changes *changes)
{
	const Observations *o = changes->observations;
	const Producers *producers = observed_producers(o);
	int64 rows = observed_rows(o, SIDE_B);
	double own = (double) (producers ? producers[SIDE_B].sample.count : rows);
	double least = INFINITY;

	for (uint32 i = 0; i < o->functions.count; i++)
	{
		if (observed_sums(o, TOTAL_SERIES(i))[SIDE_B].count == rows)
			least = Min(least, changes->functions[i].total.noise->freedom);
	}
	return isinf(least) ? own - 1 : Max(own - 1, least);
}

/*
 * A critical value takes long to compute, so the degrees of freedom are rounded
 * down, and each value is computed once.
 */
double *
detectable_rises(const Changes *changes)
{
	double *rises = new_array(double, changes->count);
	double critical[MAX_FREEDOM + 1] = {0};
	double least = freedom_after_rise(changes);

	for (uint32 i = 0; i < changes->count; i++)
	{
		const Test *test = &changes->functions[i].total;
		int freedom =
			(int) Min(Max(test->noise->freedom + 1e-6, least), MAX_FREEDOM);

		CHECK_FOR_INTERRUPTS();
		if (&changes->functions[i] == changes->all) /* which is the last */
			critical[freedom] = student_critical(
				FALSE_DISCOVERY_RATE / WHOLE_STRICTNESS, freedom);
		else if (critical[freedom] == 0)
			critical[freedom] = student_critical(
				FALSE_DISCOVERY_RATE / changes->tests, freedom);
		rises[i] = noise_rise(test->noise, test->sides[SIDE_A].mean,
							  critical[freedom] + POWER_QUANTILE);
	}
	return rises;
}

const char *
change_verdict(const Changes *changes, const Change *change)
{
	const Test *presence =
		changes->observations->totals ? &change->total : &change->self;

	if (change_direction(change) == 0)
		return change->renamed_from ? "renamed" : NULL;
	if (change != changes->all && presence->sides[SIDE_A].mean == 0)
		return "added";
	if (change != changes->all && presence->sides[SIDE_B].mean == 0)
		return "removed";
	return change_direction(change) > 0 ? "slower" : "faster";
}

static int
compare_certainty(uint32 first, uint32 second, const void *arg)
{
	const Changes *changes = arg;
	const Change *a = &changes->functions[first];
	const Change *b = &changes->functions[second];

	DECIDE_BY(COMPARE(a->self.p_value, b->self.p_value));
	DECIDE_BY(COMPARE(fabs(test_delta(&b->self)), fabs(test_delta(&a->self))));
	return group_compare(changes->observations->strings, &a->group, &b->group);
}

uint32 *
changes_by_certainty(const Changes *changes)
{
	return sorted_ids(changes->count, compare_certainty, changes);
}

static int
compare_causes(uint32 first, uint32 second, const void *arg)
{
	const Changes *changes = arg;
	const Change *a = &changes->functions[first];
	const Change *b = &changes->functions[second];

	DECIDE_BY(COMPARE(b->is_cause, a->is_cause));
	DECIDE_BY(COMPARE(change_verdict(changes, b) != NULL,
					  change_verdict(changes, a) != NULL));
	DECIDE_BY(COMPARE(test_delta(&b->total), test_delta(&a->total)));
	return group_compare(changes->observations->strings, &a->group, &b->group);
}

uint32 *
changes_by_cause(const Changes *changes)
{
	return sorted_ids(changes->count, compare_causes, changes);
}
