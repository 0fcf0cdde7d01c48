/*
 * renamings.c
 *		Functions that have another name after than before.
 *
 * The call trees of the two sides are walked together from the root.  At each
 * pair of nodes that stand for the same call, the callees before are matched
 * with the callees after.  So a function is found even if its callers were
 * renamed too.
 */
#include "analysis/changes/renamings.h"

#include <math.h>

#include "analysis/identity/generated.h"

/* Weights within this factor are about the same, however certain they are. */
#define SAME_WEIGHT 1.2

/*
 * So are those within this one, or any two of a shifted family, if their
 * difference is as likely as this.
 */
#define SIMILAR_WEIGHT 1.5
#define SAME_BY_CHANCE 0.01

/* A caller must have about the same part of both functions' weights. */
#define SAME_CALLERS 0.7

/* A callee with less than this part of its family's weight may go unsampled. */
#define NEGLIGIBLE 0.02

/* A name whose weight changed by this factor may now be another function's. */
#define DRASTIC 5

/* Only the heaviest callees of a node are matched, which bounds the time. */
#define MAX_CALLEES 64

/*
 * A family's names have shifted if it shows both signs.  A name that is gained
 * or lost counts as both.  The name at either end of a shift may be too seldom
 * sampled to show that, and then only its neighbour's weight tells.
 */
#define SIGN_OF_FALL 0x1
#define SIGN_OF_RISE 0x2
#define SIGNS_OF_SHIFT (SIGN_OF_FALL | SIGN_OF_RISE)

typedef struct Candidate
{
	uint32 family; /* or NOT_FOUND */
	uint64 order;  /* within its family, if that is known; else 0 */
	bool is_matched[2];
	double mean[2];
} Candidate;

typedef struct Matching
{
	const Changes *changes;
	Candidate *candidates; /* by function */
	uint32 *successors;	   /* likewise */
	uint8 *signs;		   /* by family */
	double drift;		   /* the whole after, divided by the whole before */

	/* By node of the paths. */
	const TreeNode *nodes;
	double *totals[2];
	uint32 *first_child; /* ROOT if there is none */
	uint32 *next_sibling;
} Matching;

/* Some callees of one node, on one side. */
typedef struct Callees
{
	const Matching *matching;
	int side;
	VECTOR(uint32) nodes;
} Callees;

static uint32
function_at(const Callees *callees, uint32 i)
{
	return callees->matching->nodes[callees->nodes.items[i]].frame;
}

static bool
is_only_on(const Candidate *candidate, int side)
{
	return candidate->mean[side] > 0 && candidate->mean[!side] == 0;
}

static bool
is_added_or_removed(const Change *change)
{
	return change_direction(change) != 0 &&
		   (change->total.sides[SIDE_A].mean == 0 ||
			change->total.sides[SIDE_B].mean == 0);
}

static uint8
sign_of_weights(double a, double b)
{
	if (Max(a, b) < DRASTIC * Min(a, b))
		return 0;
	return b > a ? SIGN_OF_RISE : SIGN_OF_FALL;
}

static uint8
signs_of(const Change *change)
{
	if (change_direction(change) == 0)
		return 0;
	if (is_added_or_removed(change))
		return SIGNS_OF_SHIFT;
	return sign_of_weights(change->total.sides[SIDE_A].mean,
						   change->total.sides[SIDE_B].mean);
}

static void
find_candidates(Matching *m)
{
	const Observations *o = m->changes->observations;
	Dict stems = {0};
	Dict families = {0};

	for (uint32 i = 0; i < o->functions.count; i++)
	{
		const Change *change = &m->changes->functions[i];
		const Frame *key = &change->group.key;
		Candidate *candidate = &m->candidates[i];
		GeneratedName name;

		CHECK_FOR_INTERRUPTS();
		m->successors[i] = i;
		*candidate = (Candidate){.family = NOT_FOUND,
								 .mean = {change->total.sides[SIDE_A].mean,
										  change->total.sides[SIDE_B].mean}};
		if (parse_generated_name(string_at(o->strings, key->name),
								 string_at(o->strings, key->file), &name))
		{
			uint32 family[] = {dict_add(&stems, name.stem.data, name.stem.len),
							   key->file, key->module};

			candidate->family = dict_add(&families, family, sizeof(family));
			m->signs[candidate->family] |= signs_of(change);

			/* A name that both builds use has two positions. */
			candidate->order = name.number;
			if (name.number == 0 &&
				candidate->mean[SIDE_A] * candidate->mean[SIDE_B] == 0)
				candidate->order = o->functions.items[i].position;
		}
	}
}

static void
link_nodes(Matching *m, const Paths *paths)
{
	uint32 count = paths->nodes.count;

	m->nodes = paths->tree.items;
	m->first_child = new_array(uint32, count);
	m->next_sibling = new_array(uint32, count);
	m->totals[SIDE_A] = new_array(double, count);
	m->totals[SIDE_B] = new_array(double, count);
	for (uint32 n = count - 1; n > ROOT; n--)
	{
		uint32 parent = m->nodes[n].parent;

		for (int side = SIDE_A; side <= SIDE_B; side++)
		{
			m->totals[side][n] +=
				paths->nodes.items[n].weight[side] /
				(double) observed_rows(m->changes->observations, side);
			m->totals[side][parent] += m->totals[side][n];
		}
		m->next_sibling[n] = m->first_child[parent];
		m->first_child[parent] = n;
	}
}

/* The heaviest first.  Ties go by name, so the rows' order does not matter. */
static int
compare_weights(uint32 a, uint32 b, const void *arg)
{
	const Callees *callees = arg;
	const Matching *m = callees->matching;
	const Change *functions = m->changes->functions;

	DECIDE_BY(COMPARE((float) m->totals[callees->side][b],
					  (float) m->totals[callees->side][a]));
	return group_compare(m->changes->observations->strings,
						 &functions[m->nodes[a].frame].group,
						 &functions[m->nodes[b].frame].group);
}

static int
compare_orders(uint32 a, uint32 b, const void *arg)
{
	const Matching *m = arg;

	return COMPARE(m->candidates[m->nodes[a].frame].order,
				   m->candidates[m->nodes[b].frame].order);
}

static bool
is_in_shifted_family(const Matching *m, const Candidate *candidate)
{
	return candidate->family != NOT_FOUND &&
		   m->signs[candidate->family] == SIGNS_OF_SHIFT;
}

/* The callees of a node that may have been renamed, the heaviest first. */
static Callees
loose_callees(const Matching *m, uint32 parent, int side)
{
	Callees callees = {m, side};

	for (uint32 n = m->first_child[parent]; n != ROOT; n = m->next_sibling[n])
	{
		const Candidate *candidate = &m->candidates[m->nodes[n].frame];

		if (m->totals[side][n] > 0 && !candidate->is_matched[side] &&
			(is_only_on(candidate, side) || is_in_shifted_family(m, candidate)))
			VECTOR_PUSH(callees.nodes) = n;
	}
	if (callees.nodes.count > 1)
		sort_ids(callees.nodes.items, callees.nodes.count, compare_weights,
				 &callees);
	callees.nodes.count = Min(callees.nodes.count, MAX_CALLEES);
	return callees;
}

static void
match(Matching *m, uint32 before, uint32 after)
{
	m->successors[before] = after;
	m->candidates[before].is_matched[SIDE_A] = true;
	m->candidates[after].is_matched[SIDE_B] = true;
}

/* The unmatched callees of a family, without those that are negligible. */
static Callees
members_of(const Callees *callees, uint32 family)
{
	const Matching *m = callees->matching;
	Callees members = {m, callees->side};
	double sum = 0;

	for (uint32 i = 0; i < callees->nodes.count; i++)
	{
		const Candidate *candidate = &m->candidates[function_at(callees, i)];
		double weight = m->totals[callees->side][callees->nodes.items[i]];

		if (candidate->family == family &&
			!candidate->is_matched[callees->side] && weight >= NEGLIGIBLE * sum)
		{
			VECTOR_PUSH(members.nodes) = callees->nodes.items[i];
			sum += weight;
		}
	}
	return members;
}

static bool
have_orders(const Callees *callees)
{
	for (uint32 i = 0; i < callees->nodes.count; i++)
		if (callees->matching->candidates[function_at(callees, i)].order == 0)
			return false;
	return true;
}

/*
 * Whether members that are paired in this order would still look shifted.  That
 * happens if a light one was negligible before, and another one after.
 */
static bool
are_misaligned(const Matching *m, const Callees *before, const Callees *after)
{
	uint8 signs = 0;

	for (uint32 i = 0; i < before->nodes.count; i++)
		signs |= sign_of_weights(m->totals[SIDE_A][before->nodes.items[i]],
								 m->totals[SIDE_B][after->nodes.items[i]]);
	return signs == SIGNS_OF_SHIFT;
}

/*
 * If a family has as many members after as before, they are matched in the
 * order of the source, or where that is not known, in the order of weight.
 */
static void
match_family(Matching *m, const Callees *sides, uint32 family)
{
	Callees before = members_of(&sides[SIDE_A], family);
	Callees after = members_of(&sides[SIDE_B], family);
	uint32 count = before.nodes.count;

	if (count > 0 && count == after.nodes.count)
	{
		if (have_orders(&before) && have_orders(&after))
		{
			sort_ids(before.nodes.items, count, compare_orders, m);
			sort_ids(after.nodes.items, count, compare_orders, m);
		}
		if (!are_misaligned(m, &before, &after))
			for (uint32 i = 0; i < count; i++)
				match(m, function_at(&before, i), function_at(&after, i));
	}
	VECTOR_FREE(before.nodes);
	VECTOR_FREE(after.nodes);
}

/*
 * How unlike two callees are, as the logarithm of the ratio of their weights.
 * It is infinite if they cannot be one function.
 */
static double
distance(const Matching *m, uint32 node_a, uint32 node_b)
{
	const Change *old = &m->changes->functions[m->nodes[node_a].frame];
	const Change *new = &m->changes->functions[m->nodes[node_b].frame];
	const Candidate *before = &m->candidates[m->nodes[node_a].frame];
	const Candidate *after = &m->candidates[m->nodes[node_b].frame];
	double a = before->mean[SIDE_A];
	double b = after->mean[SIDE_B];
	double apart = Min(fabs(log(b / a)), fabs(log(b / a / m->drift)));
	double part_a = m->totals[SIDE_A][node_a] / a;
	double part_b = m->totals[SIDE_B][node_b] / b;
	bool are_related =
		is_in_shifted_family(m, before) && before->family == after->family;

	if (before->is_matched[SIDE_A] || after->is_matched[SIDE_B])
		return INFINITY;
	if (!are_related &&
		!(is_only_on(before, SIDE_A) && is_only_on(after, SIDE_B) &&
		  (is_added_or_removed(old) || is_added_or_removed(new)) &&
		  Min(part_a, part_b) >= SAME_CALLERS * Max(part_a, part_b)))
		return INFINITY;
	if ((apart > log(SIMILAR_WEIGHT) && !are_related) ||
		(apart > log(SAME_WEIGHT) &&
		 noise_p_value(old->total.noise, a, b) < SAME_BY_CHANCE))
		return INFINITY;

	/* A name that still fits its weight has probably stayed. */
	return old == new ? -1 : apart;
}

static void
match_by_weight(Matching *m, uint32 node, const Callees *after)
{
	double least = INFINITY;
	uint32 best = NOT_FOUND;

	for (uint32 i = 0; i < after->nodes.count; i++)
	{
		double next = distance(m, node, after->nodes.items[i]);

		if (next < least - 1e-9)
		{
			least = next;
			best = function_at(after, i);
		}
	}
	if (best != NOT_FOUND)
		match(m, m->nodes[node].frame, best);
}

static void
match_callees(Matching *m, uint32 node_a, uint32 node_b)
{
	Callees sides[] = {loose_callees(m, node_a, SIDE_A),
					   loose_callees(m, node_b, SIDE_B)};
	const Callees *before = &sides[SIDE_A];

	for (uint32 i = 0; i < before->nodes.count; i++)
	{
		const Candidate *candidate = &m->candidates[function_at(before, i)];

		if (is_in_shifted_family(m, candidate))
			match_family(m, sides, candidate->family);
	}
	for (uint32 i = 0; i < before->nodes.count; i++)
		match_by_weight(m, before->nodes.items[i], &sides[SIDE_B]);
	VECTOR_FREE(sides[SIDE_A].nodes);
	VECTOR_FREE(sides[SIDE_B].nodes);
}

/* The heaviest first, and a caller before its equally heavy callee. */
static int
compare_visits(uint32 a, uint32 b, const void *arg)
{
	const Matching *m = arg;

	DECIDE_BY(
		COMPARE((float) m->totals[SIDE_A][b], (float) m->totals[SIDE_A][a]));
	return COMPARE(a, b);
}

/* The heaviest calls come first, since they are the best evidence. */
static void
walk_trees(Matching *m, uint32 count)
{
	uint32 *order = sorted_ids(count, compare_visits, m);
	uint32 *partners = new_array(uint32, count); /* ROOT if there is none */
	uint32 *node_of = new_array(uint32, m->changes->count);

	for (uint32 i = 0; i < count; i++)
	{
		uint32 a = order[i];
		uint32 b = partners[a];

		CHECK_FOR_INTERRUPTS();
		if (a != ROOT && b == ROOT)
			continue;
		match_callees(m, a, b);
		for (uint32 n = m->first_child[b]; n != ROOT; n = m->next_sibling[n])
			node_of[m->nodes[n].frame] = n;
		for (uint32 n = m->first_child[a]; n != ROOT; n = m->next_sibling[n])
		{
			uint32 partner = node_of[m->successors[m->nodes[n].frame]];

			if (partner != ROOT && m->nodes[partner].parent == b &&
				m->totals[SIDE_A][n] > 0)
				partners[n] = partner;
		}
	}
}

static bool
may_have_renamings(const Changes *changes)
{
	if (changes->observations->group_by != GROUP_BY_STABLE)
		return false;
	for (uint32 i = 0; i < changes->observations->functions.count; i++)
		if (signs_of(&changes->functions[i]) != 0)
			return true;
	return false;
}

Changes *
follow_renamings(Changes *changes)
{
	const Observations *o = changes->observations;
	uint32 count = o->functions.count;
	Matching m = {changes};

	if (!may_have_renamings(changes))
		return changes;
	m.candidates = new_array(Candidate, count);
	m.successors = new_array(uint32, count);
	m.signs = new_array(uint8, count);
	m.drift = o->whole[SIDE_B].mean / o->whole[SIDE_A].mean;
	find_candidates(&m);
	link_nodes(&m, o->paths);
	walk_trees(&m, o->paths->nodes.count);

	for (uint32 i = 0; i < count; i++)
	{
		if (m.successors[i] == i)
			continue;
		if (changes == m.changes)
			changes = test_changes(observations_rename(o, m.successors));
		changes->functions[m.successors[i]].renamed_from =
			&changes->functions[i];
	}
	return changes;
}
