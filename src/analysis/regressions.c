/*
 * regressions.c
 *		Which functions' shares differ by more than chance.
 */
#include "analysis/regressions.h"

#include <math.h>

#define FALSE_DISCOVERY_RATE 0.05

Observations *
observations_create(void)
{
	Observations *o = palloc0(sizeof(Observations));

	o->strings = profile_create(FORMAT_MIXED, DETAIL_STACKS);
	return o;
}

static Frame
copy_frame(Profile *to, const Profile *from, Frame frame)
{
	frame.name = profile_name(to, string_at(from, frame.name));
	frame.file = profile_name(to, string_at(from, frame.file));
	frame.module = profile_name(to, string_at(from, frame.module));
	return frame;
}

FunctionShares *
observations_find(Observations *o, const Profile *from, Frame frame)
{
	Frame shown = copy_frame(o->strings, from, frame);
	Frame key = group_key(o->strings, &shown, GROUP_BY_FUNCTION);
	uint32 number = dict_add(&o->keys, &key, sizeof(key));

	if (number == o->functions.count)
	{
		check_limit(number + 1, MAX_ITEMS, "number of functions");
		VECTOR_PUSH(o->functions) = (FunctionShares){{key, shown}};
	}
	group_narrow(&o->functions.items[number].group.shown, &shown);
	return &o->functions.items[number];
}

void
observations_add(Observations *o, Profile *p, int side, MemoryContext context)
{
	CallTree *t = calltree_build(p, 0, NOT_FOUND, GROUP_BY_FUNCTION);
	int64 total = t->total[ROOT].side[SIDE_A];
	int64 *self = new_array(int64, t->groups.count);
	MemoryContext old;

	calltree_require_positive(t, "take shares of");
	if (total == 0)
		return;
	for (uint32 n = 1; n < t->tree.nodes.count; n++)
		self[t->tree.nodes.items[n].frame] += t->self[n].side[SIDE_A];

	old = MemoryContextSwitchTo(context);
	o->profiles[side]++;
	for (uint32 i = 0; i < t->groups.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (self[i] > 0)
			moments_add(
				&observations_find(o, p, t->groups.items[i].shown)->sides[side],
				(Moments){1, share_of(self[i], total)});
	}
	MemoryContextSwitchTo(old);
}

void
observations_combine(Observations *o, const Observations *more)
{
	o->profiles[SIDE_A] += more->profiles[SIDE_A];
	o->profiles[SIDE_B] += more->profiles[SIDE_B];
	for (uint32 i = 0; i < more->functions.count; i++)
	{
		const FunctionShares *from = &more->functions.items[i];
		FunctionShares *to =
			observations_find(o, more->strings, from->group.shown);

		CHECK_FOR_INTERRUPTS();
		moments_add(&to->sides[SIDE_A], from->sides[SIDE_A]);
		moments_add(&to->sides[SIDE_B], from->sides[SIDE_B]);
	}
}

static Change
test_function(const Observations *o, const FunctionShares *function)
{
	Change change = {&function->group};
	Moments sides[2];

	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		sides[side] = function->sides[side];
		moments_add(&sides[side],
					(Moments){o->profiles[side] - sides[side].count});
		change.shares[side] = sides[side].mean;
	}
	if (observations_suffice(o))
		change.test = welch_test(sides[SIDE_A], sides[SIDE_B]);
	return change;
}

typedef struct ChangeOrder
{
	const Profile *strings;
	const Change *changes;
} ChangeOrder;

static int
compare_changes(uint32 first, uint32 second, const void *arg)
{
	const ChangeOrder *order = arg;
	const Change *a = &order->changes[first];
	const Change *b = &order->changes[second];

	DECIDE_BY(COMPARE(a->test.p_value, b->test.p_value));
	DECIDE_BY(COMPARE(fabs(b->shares[SIDE_B] - b->shares[SIDE_A]),
					  fabs(a->shares[SIDE_B] - a->shares[SIDE_A])));
	return group_compare(order->strings, a->group, b->group);
}

static const char *
verdict(const Change *change)
{
	if (change->shares[SIDE_A] == 0)
		return "added";
	if (change->shares[SIDE_B] == 0)
		return "removed";
	return change->shares[SIDE_B] > change->shares[SIDE_A] ? "slower"
														   : "faster";
}

Change *
find_changes(const Observations *o)
{
	uint32 count = o->functions.count;
	Change *changes = new_array(Change, count);
	Change *sorted = new_array(Change, count);
	uint32 *order;
	double q_value = 1;

	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		changes[i] = test_function(o, &o->functions.items[i]);
	}
	order =
		sorted_ids(count, compare_changes, &(ChangeOrder){o->strings, changes});

	/* Benjamini and Hochberg's step-up, from the largest p-value down. */
	for (uint32 rank = count; rank > 0; rank--)
	{
		Change *change = &sorted[rank - 1];

		*change = changes[order[rank - 1]];
		q_value = Min(q_value, change->test.p_value * count / rank);
		change->q_value = q_value;
		if (observations_suffice(o) && q_value < FALSE_DISCOVERY_RATE)
			change->verdict = verdict(change);
	}
	return sorted;
}
