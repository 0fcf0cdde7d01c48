/*
 * suspects.c
 *		What each function weighs, before and after, within a set of stacks.
 */
#include "analysis/changes/suspects.h"

#include <math.h>

static void
add_to_suspect(Suspect *suspect, Pair weight, double depth)
{
	pair_add(&suspect->weight, weight);
	suspect->depth += depth * (weight.a + weight.b);
}

Pair
weigh_suspects(Search *s)
{
	for (uint32 i = 0; i < s->suspect_count; i++)
	{
		s->suspects[i].weight = (Pair){0};
		s->suspects[i].depth = s->suspects[i].score = 0;
	}
	for (uint32 n = 0; n < s->count; n++)
		s->totals[n] = s->inside[n] ? s->left[n] : (Pair){0};
	for (uint32 n = s->count - 1; n > ROOT; n--)
	{
		const TreeNode *node = &s->nodes[n];
		Suspect *suspects = &s->suspects[2 * node->frame];

		CHECK_FOR_INTERRUPTS();
		if (s->paths[n].outermost)
			add_to_suspect(&suspects[0], s->totals[n], node->depth);
		if (s->inside[n])
			add_to_suspect(&suspects[1], s->left[n], node->depth + 0.5);
		pair_add(&s->totals[node->parent], s->totals[n]);
	}
	for (uint32 i = 0; i < s->suspect_count; i++)
	{
		Suspect *suspect = &s->suspects[i];

		if (suspect->depth > 0)
			suspect->depth /= suspect->weight.a + suspect->weight.b;
		suspect->weight.a *= suspect->mending.a;
		suspect->weight.b *= suspect->mending.b;
	}
	return s->totals[ROOT];
}

void
narrow_to(Search *s, const Suspect *suspect)
{
	uint32 function = function_of(s, suspect->change);
	bool total = suspect->test == &suspect->change->total;
	bool *has = new_array(bool, s->count);

	s->inside[ROOT] = false;
	for (uint32 n = 1; n < s->count; n++)
	{
		has[n] =
			s->nodes[n].frame == function || (total && has[s->nodes[n].parent]);
		s->inside[n] &= has[n];
	}
	pfree(has);
}

Pair
weigh_callers(Search *s, uint32 function)
{
	uint32 nobody = s->changes->observations->functions.count;
	Pair sum = {0};

	set_to_zero(s->by_caller, (nobody + 1) * sizeof(Pair));
	s->caller[ROOT] = nobody;
	for (uint32 n = 1; n < s->count; n++)
	{
		uint32 parent = s->nodes[n].parent;
		bool called =
			s->nodes[n].frame == function && s->owner[parent] != function;

		s->caller[n] = called ? s->owner[parent] : s->caller[parent];
		if (s->inside[n])
		{
			pair_add(&s->by_caller[s->caller[n]], s->left[n]);
			pair_add(&sum, s->left[n]);
		}
	}
	return sum;
}

Pair
suspect_all(Search *s)
{
	memset(s->inside, true, s->count);
	return weigh_suspects(s);
}

/*
 * Pruned paths have lost their innermost functions, and more on one side than
 * on the other.  The tests' means are exact, so each suspect gets a factor that
 * scales its weights to those means.
 */
static void
mend_suspects(Search *s)
{
	suspect_all(s);
	for (uint32 i = 0; i < s->suspect_count; i++)
	{
		Suspect *suspect = &s->suspects[i];
		const Moments *exact = suspect->test->sides;

		if (suspect->weight.a > 0)
			suspect->mending.a = exact[SIDE_A].mean / suspect->weight.a;
		if (suspect->weight.b > 0)
			suspect->mending.b = exact[SIDE_B].mean / suspect->weight.b;
	}
}

Search *
begin_search(Changes *changes)
{
	const Observations *o = changes->observations;
	Search *s = palloc0(sizeof(Search));

	s->changes = changes;
	s->count = o->paths->nodes.count;
	s->nodes = o->paths->tree.items;
	s->paths = o->paths->nodes.items;
	s->left = new_array(Pair, s->count);
	s->inside = new_array(bool, s->count);
	s->owner = new_array(uint32, s->count);
	s->caller = new_array(uint32, s->count);
	s->totals = new_array(Pair, s->count);
	s->owner[ROOT] = o->functions.count;
	for (uint32 n = 0; n < s->count; n++)
	{
		uint32 function = s->nodes[n].frame;

		s->left[n].a = s->paths[n].weight[SIDE_A] / observed_rows(o, SIDE_A);
		s->left[n].b = s->paths[n].weight[SIDE_B] / observed_rows(o, SIDE_B);
		if (n != ROOT)
			s->owner[n] = changes->functions[function].in_app
							  ? function
							  : s->owner[s->nodes[n].parent];
	}

	s->by_caller = new_array(Pair, o->functions.count + 1);
	s->suspect_count = 2 * o->functions.count;
	s->suspects = new_array(Suspect, s->suspect_count);
	for (uint32 i = 0; i < s->suspect_count; i++)
	{
		Change *change = &changes->functions[i / 2];
		const Test *test = i % 2 ? &change->self : &change->total;

		s->suspects[i] = (Suspect){change, test, {1, 1}};
		if (test_direction(test) != 0)
			s->largest_delta = Max(s->largest_delta, fabs(test_delta(test)));
	}
	mend_suspects(s);
	return s;
}
