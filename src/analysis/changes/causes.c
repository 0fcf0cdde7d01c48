/*
 * causes.c
 *		Finds the few functions whose change explains that of the others.
 *
 * The model is that a cause multiplies the weight of some stacks, while all
 * other stacks share one ratio of after to before, called the drift.  The drift
 * is 1 if nothing else changed.  It is less if weights are shares of the total
 * and one function grew, and more on a slower machine.  A stack's excess is how
 * much more it weighs than the drift predicts.  Causes are found one at a time,
 * as in a stepwise regression:
 *
 * 1. Take the suspect whose stacks differ most from the rest.  The true cause
 *	  beats its callers, which have unchanged stacks too, and its callees, which
 *	  lack some of the changed ones.
 * 2. Unless its stacks all changed alike, narrow it to the part that did.
 * 3. Blame a caller instead if the function is a library's, or if it changed
 *	  for that caller and not for its others.
 * 4. Set those stacks aside, and begin again with the rest.
 *
 * The last estimate of the drift is the best, so any cause that it explains is
 * dropped at the end.
 */
#include "analysis/changes/causes.h"

#include <math.h>

#include "analysis/changes/suspects.h"

#define MAX_CAUSES 32
#define MAX_NARROWINGS 16

/*
 * Of the suspects that score at least this fraction of the best score, the
 * deepest is taken.
 */
#define NEARLY 0.9

/*
 * A rise's score is multiplied by this, so that it is preferred to a fall that
 * fits as well.  With shares, every rise comes with such a fall.
 */
#define RISE_BIAS 1.25

/*
 * The drift is not uniform: between two runs of one program, some stacks
 * deviate from it by up to this factor.
 */
#define UNEVEN 1.3

/* The fraction of a change that counts as all of it. */
#define MOSTLY 0.8

/* The least fraction of a change that counts as a part of it. */
#define MATERIAL 0.1

/* The p-value at which one of a suspect's many parts is unlike the others. */
#define UNLIKE 0.002

/* If a library changed alike for this many callers, it is itself the cause. */
#define MANY_CALLERS 4

typedef struct Cause
{
	Change *change;
	const Test *test; /* which found the change: its own, or a callee's */
	Pair changed;	  /* the stacks for which it was blamed */
	Pair removed;	  /* those and its others, which were set aside */
} Cause;

/*
 * The whole minus a part.  A remainder that is only rounding error becomes 0.
 */
static Pair
pair_less(Pair whole, Pair part)
{
	return (Pair){part.a < whole.a * (1 - 1e-9) ? whole.a - part.a : 0,
				  part.b < whole.b * (1 - 1e-9) ? whole.b - part.b : 0};
}

static double
ratio_of(Pair weight)
{
	return weight.a > 0 ? weight.b / weight.a : 1;
}

/* How much more some stacks weigh than they would have by this ratio. */
static double
excess_of(Pair weight, double ratio)
{
	return weight.b - ratio * weight.a;
}

/*
 * The p-value that a test would have if side A were scaled by the ratio, and
 * the sides then differed by just this excess.
 */
static double
chance_of(const Test *test, double ratio, double excess)
{
	Noise noise = *test->noise;
	double a = test->sides[SIDE_A].mean * ratio;

	noise.dispersion[SIDE_A] *= ratio;
	return noise_p_value(&noise, a, Max(a + excess, 0));
}

/* How badly the weights fit this fraction being on side B, as in the G-test. */
static double
deviance(Pair weight, double fraction)
{
	double sum = weight.a + weight.b;

	return (weight.a > 0 ? weight.a * log(weight.a / sum / (1 - fraction))
						 : 0) +
		   (weight.b > 0 ? weight.b * log(weight.b / sum / fraction) : 0);
}

/* How much better a ratio of their own fits some stacks than a common one. */
static double
gain_of(Pair part, Pair rest)
{
	double fraction = (part.b + rest.b) / (part.a + part.b + rest.a + rest.b);

	return deviance(part, fraction) + deviance(rest, fraction);
}

/*
 * Whether the suspect's test and its function's verdict both have the same
 * direction as this excess.
 */
static bool
confirms(const Suspect *suspect, double excess)
{
	return excess != 0 && test_direction(suspect->test) == COMPARE(excess, 0) &&
		   change_direction(suspect->change) == COMPARE(excess, 0);
}

/* Whether the stacks' ratio is within a factor of UNEVEN of the drift. */
static bool
follows_drift(Pair weight, double drift)
{
	return fabs(excess_of(weight, drift)) <
			   MOSTLY * fabs(excess_of(weight, 1)) &&
		   weight.b < weight.a * drift * UNEVEN &&
		   weight.b > weight.a * drift / UNEVEN;
}

/*
 * Whether a suspect changed by more than the drift of the rest.
 *
 * A verdict is not enough.  One real change makes many tests significant, and
 * the more there are, the more lenient the Benjamini-Hochberg threshold
 * becomes.  So the threshold here counts only the causes as discoveries.  A
 * large change that little else explains is exempt from this stricter test.
 */
static bool
stands_out(const Search *s, const Suspect *suspect, Pair left, int found)
{
	bool shares = s->changes->all == NULL;
	Pair weight = suspect->weight;
	Pair rest = pair_less(left, weight);
	double drift = ratio_of(rest);
	double excess = excess_of(weight, drift);
	double delta = test_delta(suspect->test);
	double bound = FALSE_DISCOVERY_RATE * (found + 1) / s->changes->tests;

	if (!confirms(suspect, excess) || !confirms(suspect, weight.b - weight.a) ||
		rest.a + rest.b == 0 || follows_drift(weight, drift))
		return false;

	/* When one share grows or shrinks, the others adjust a little unevenly. */
	if (shares && follows_drift(weight, ratio_of(left)))
		return false;

	/* Its verdict may be due to stacks that have been set aside. */
	if ((weight.b - weight.a) / delta < MOSTLY)
	{
		if (chance_of(suspect->test, 1, weight.b - weight.a) >= bound)
			return false;
	}
	else if (excess / delta >= MOSTLY && fabs(delta) >= s->largest_delta / 4)
		return true;

	/*
	 * The drift is less certain when little weight is left to measure it by, so
	 * the excess is discounted.  The discount is larger for shares, where a
	 * random gain of the suspect is also a loss of the rest.
	 */
	if (weight.a > 0)
		excess *= pow(rest.a / (rest.a + weight.a), shares ? 1 : 0.5);
	return chance_of(suspect->test, drift, excess) < bound;
}

/*
 * The deepest suspect whose score is near the best, or NULL if none has a
 * score.
 */
static const Suspect *
best_suspect(const Search *s)
{
	const Profile *strings = s->changes->observations->strings;
	const Suspect *best = NULL;
	double top = 0;

	for (uint32 i = 0; i < s->suspect_count; i++)
		top = Max(top, s->suspects[i].score);
	for (uint32 i = 0; i < s->suspect_count && top > 0; i++)
	{
		const Suspect *next = &s->suspects[i];

		/* Ties go by name, so that the order of the rows does not matter. */
		if (next->score >= NEARLY * top &&
			(best == NULL || next->depth > best->depth + 1e-6 ||
			 (next->depth > best->depth - 1e-6 &&
			  group_compare(strings, &next->change->group,
							&best->change->group) < 0)))
			best = next;
	}
	return best;
}

/* Step 1, among all the stacks that are left. */
static const Suspect *
find_suspect(Search *s, Pair left, int found)
{
	for (uint32 i = 0; i < s->suspect_count; i++)
	{
		Suspect *suspect = &s->suspects[i];
		Pair rest = pair_less(left, suspect->weight);

		CHECK_FOR_INTERRUPTS();
		if (stands_out(s, suspect, left, found))
			suspect->score =
				gain_of(suspect->weight, rest) *
				(test_direction(suspect->test) > 0 ? RISE_BIAS : 1);
	}
	return best_suspect(s);
}

/*
 * Step 2: the part of a suspect to narrow it to, or NULL.  For example, if all
 * of a function's callees doubled, the function itself is the cause.  If one of
 * them did not change, the cause is among the others.
 */
static const Suspect *
find_part(Search *s, const Suspect *whole, Pair rest)
{
	double drift = ratio_of(rest);
	double ratio = ratio_of(whole->weight);
	double excess = excess_of(whole->weight, drift);
	bool alike = true;

	if (whole->weight.a == 0)
		return NULL;
	for (uint32 i = 0; i < s->suspect_count; i++)
	{
		Suspect *part = &s->suspects[i];
		double apart = excess_of(part->weight, ratio);
		double own = excess_of(part->weight, drift);

		CHECK_FOR_INTERRUPTS();
		if (part->depth <= whole->depth + 1e-6)
			continue;
		if (fabs(apart / excess) >= MATERIAL &&
			chance_of(part->test, ratio, apart) < UNLIKE)
			alike = false;
		if (own / excess >= MATERIAL && confirms(part, own))
			part->score = gain_of(part->weight, rest);
	}
	return alike ? NULL : best_suspect(s);
}

/*
 * Whether a caller can be blamed for this fraction of a callee's excess.
 *
 * The caller's total may vary too much to have a verdict.  But if nearly all of
 * a library function's change lies below this caller, the library's test is in
 * effect a test of some of the caller's stacks, and as good as the test of its
 * self weight.  The caller's total must still have changed by at least half the
 * excess.
 */
static bool
can_answer(const Change *caller, const Change *callee, double part,
		   double excess)
{
	if (change_direction(caller) != 0)
		return change_direction(caller) == COMPARE(excess, 0);
	return !callee->in_app && part >= MOSTLY &&
		   test_delta(&caller->total) / excess >= 0.5;
}

/* Step 3: the caller to blame for a function's change, or else the function. */
static Change *
blame_caller(Search *s, Change *callee, double drift)
{
	const Observations *o = s->changes->observations;
	Pair sum = weigh_callers(s, function_of(s, callee));
	double excess = excess_of(sum, drift);
	Change *caller = callee;
	double part = 0; /* the caller's fraction of the excess */
	double due;		 /* and its fraction of the weight on side A */
	int callers = 0;

	for (uint32 i = 0; i < o->functions.count && excess != 0; i++)
	{
		Change *next = &s->changes->functions[i];
		double own = excess_of(s->by_caller[i], drift) / excess;

		callers += own >= MATERIAL / 4;
		if (own >= MATERIAL / 4 && can_answer(next, callee, own, excess) &&
			(caller == callee || own > part + 1e-6 ||
			 (own > part - 1e-6 &&
			  group_compare(o->strings, &next->group, &caller->group) < 0)))
		{
			caller = next;
			part = own;
		}
	}
	if (caller == callee)
		return callee;
	due = sum.a > 0 ? s->by_caller[function_of(s, caller)].a / sum.a : 0;
	if (callee->in_app)
		return sum.a > 0 && part > due + 0.3 ? caller : callee;
	if (part > 2 * due || (callers < MANY_CALLERS && part >= 0.3))
		return caller;
	return callee;
}

/*
 * Steps 2 and 3.  Afterwards, only the stacks of the function to blame are
 * under suspicion.
 */
static Cause
find_culprit(Search *s, const Suspect *first, Pair left)
{
	Pair rest = pair_less(left, first->weight);
	Suspect suspect = *first;
	const Suspect *part = first;
	Change *culprit;
	Change *caller;

	for (int i = 0; i < MAX_NARROWINGS && part; i++)
	{
		suspect = *part;
		narrow_to(s, &suspect);
		weigh_suspects(s);
		part = find_part(s, &suspect, rest);
	}

	/*
	 * Climb out of any library, and then at most one step within the
	 * application.
	 */
	for (culprit = suspect.change;
		 (caller = blame_caller(s, culprit, ratio_of(rest))) != culprit;
		 culprit = caller)
	{
		uint32 function = function_of(s, caller);

		for (uint32 n = 1; n < s->count; n++)
			s->inside[n] = (s->inside[n] && s->caller[n] == function) ||
						   (!culprit->in_app && s->owner[n] == function);
		if (culprit->in_app)
			break;
	}
	return (Cause){caller, suspect.test};
}

/*
 * Step 4.  The stacks of the culprit's own code, and of the libraries that it
 * calls, are set aside too.
 */
static Cause
set_aside(Search *s, Cause cause)
{
	for (uint32 n = 1; n < s->count; n++)
	{
		if (s->inside[n])
			pair_add(&cause.changed, s->left[n]);
		if (s->inside[n] || s->owner[n] == function_of(s, cause.change))
		{
			pair_add(&cause.removed, s->left[n]);
			s->left[n] = (Pair){0};
		}
	}
	return cause;
}

/*
 * Marks the causes that the drift does not explain, and sums their excess.  One
 * that is most of the whole, such as the handler of all requests, is left out
 * of the sum: its change is a change of everything.
 */
static double
mark_found(const Cause *causes, int count, double drift, Pair whole)
{
	double explained = 0;

	for (int i = 0; i < count; i++)
	{
		const Cause *cause = &causes[i];
		double excess = excess_of(cause->changed, drift);

		if (excess * test_direction(cause->test) > 0 &&
			!follows_drift(cause->changed, drift))
		{
			cause->change->is_cause = true;
			if (change_direction(cause->change) == 0)
				cause->change->witness = cause->test;
			if (cause->changed.a < MOSTLY * whole.a)
				explained += excess_of(cause->removed, drift);
		}
	}
	return explained;
}

/*
 * Marks the whole as a cause if it changed beyond what the other causes
 * explain.  They may also have hidden its change, as when one function gets
 * faster while all others get slower.  The test of the remainder then becomes
 * the whole's witness.
 */
static void
mark_whole(Changes *changes, double explained)
{
	Change *all = changes->all;
	double before = all->total.sides[SIDE_A].mean;
	double delta = test_delta(&all->total);
	double rest = delta - explained;
	Test *remainder;

	if (explained == 0)
	{
		all->is_cause = change_direction(all) != 0;
		return;
	}
	remainder = palloc(sizeof(Test));
	*remainder = all->total;
	remainder->sides[SIDE_B].mean = before + rest;
	remainder->q_value =
		Min(WHOLE_STRICTNESS * chance_of(&all->total, 1, rest), 1);
	if (test_direction(remainder) == 0 ||
		fabs(rest) < 0.25 * Max(fabs(delta), fabs(explained)))
		return;
	if (change_direction(all) == 0)
		all->witness = remainder;
	all->is_cause = change_direction(all) == test_direction(remainder);
}

/*
 * If the program is nearly all one function's own code and libraries, then a
 * change of everything is a change of that function.
 */
static void
mark_sole_function(Search *s, Pair left)
{
	uint32 count = s->changes->observations->functions.count;
	Pair *owned = new_array(Pair, count + 1);

	for (uint32 n = 1; n < s->count; n++)
		pair_add(&owned[s->owner[n]], s->left[n]);
	for (uint32 i = 0; i < count; i++)
	{
		Change *change = &s->changes->functions[i];

		if (owned[i].a + owned[i].b >= MOSTLY * (left.a + left.b) &&
			change_direction(change) == change_direction(s->changes->all))
			change->is_cause = true;
	}
	pfree(owned);
}

void
mark_causes(Changes *changes)
{
	Cause causes[MAX_CAUSES];
	int found = 0;
	Search *s;
	const Suspect *suspect;
	Pair whole;
	Pair left;
	double explained;

	if (!observations_suffice(changes->observations))
		return;
	s = begin_search(changes);
	whole = left = suspect_all(s);
	while (found < MAX_CAUSES && (suspect = find_suspect(s, left, found)))
	{
		causes[found++] = set_aside(s, find_culprit(s, suspect, left));
		left = suspect_all(s);
	}
	explained = mark_found(causes, found, ratio_of(left), whole);
	if (changes->all == NULL)
		return;
	mark_whole(changes, explained);
	if (changes->all->is_cause && found == 0)
		mark_sole_function(s, left);
}
