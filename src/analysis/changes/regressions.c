/*
 * regressions.c
 *		Which functions differ between two groups of rows by more than chance.
 */
#include "analysis/changes/regressions.h"

#include <math.h>

typedef struct TestList
{
	Test **items;
	uint32 count;
} TestList;

/* Makes the test of a weight, unless no row has it, and lists it. */
static void
make_test(Test *test, const Observations *o, const Moments *sums,
		  TestList *made)
{
	test->p_value = test->q_value = 1;
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		Moments *moments = &test->sides[side];

		/*
		 * The other rows count as zeros.  If a row had a function under two
		 * spellings of its file, the number of other rows can come out
		 * negative, which corrects the mean.
		 */
		*moments = sums[side];
		moments_add(moments,
					(Moments){observed_rows(o, side) - moments->count});
		moments->squares = Max(moments->squares, 0);
	}
	if (observations_suffice(o) && sums[SIDE_A].count + sums[SIDE_B].count > 0)
	{
		test->p_value = welch_p_value(test->sides[SIDE_A], test->sides[SIDE_B]);
		made->items[made->count++] = test;
	}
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
test_changes(const Observations *o, bool test_all)
{
	Changes *changes = palloc0(sizeof(Changes));
	uint32 application = trait_of_application(o);
	TestList made = {new_array(Test *, 2 * (o->functions.count + 1))};

	changes->observations = o;
	changes->count = o->functions.count + test_all;
	changes->functions = new_array(Change, changes->count);
	for (uint32 i = 0; i < o->functions.count; i++)
	{
		const Function *function = &o->functions.items[i];
		Change *change = &changes->functions[i];

		CHECK_FOR_INTERRUPTS();
		change->group = function->group;
		group_end(&change->group);
		change->in_app = function->traits & application;
		make_test(&change->self, o, function->self, &made);
		make_test(&change->total, o, function->total, &made);
	}
	if (test_all)
	{
		changes->all = &changes->functions[o->functions.count];
		make_test(&changes->all->self, o, (Moments[2]){{0}}, &made);
		make_test(&changes->all->total, o, o->whole, &made);
	}
	set_q_values(&made);
	changes->tests = made.count;
	return changes;
}

const char *
change_verdict(const Changes *changes, const Change *change)
{
	const Test *presence =
		changes->observations->totals ? &change->total : &change->self;

	if (change_direction(change) == 0)
		return NULL;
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
	DECIDE_BY(COMPARE(change_direction(b) != 0, change_direction(a) != 0));
	DECIDE_BY(COMPARE(test_delta(&b->total), test_delta(&a->total)));
	return group_compare(changes->observations->strings, &a->group, &b->group);
}

uint32 *
changes_by_cause(const Changes *changes)
{
	return sorted_ids(changes->count, compare_causes, changes);
}
