/*
 * suspects.h
 *		What each function weighs, before and after, within a set of stacks.
 *
 * This is the bookkeeping of the search for causes; causes.c has its rules.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_SUSPECTS_H
#define PROFILE_ANALYSIS_CHANGES_SUSPECTS_H

#include "analysis/changes/regressions.h"

/* The mean weight of some stacks on each side. */
typedef struct Pair
{
	double a;
	double b;
} Pair;

/*
 * A candidate for a cause: all the stacks that contain a function, or all that
 * end in it.
 */
typedef struct Suspect
{
	Change *change;
	const Test *test; /* of its total or of its self weight */
	Pair mending;	  /* factors that correct for pruned paths */
	Pair weight;
	double depth; /* the function's mean depth in those stacks */
	double score;
} Suspect;

typedef struct Search
{
	Changes *changes;
	double largest_delta; /* among the tests that found a change */

	/* By node of the paths. */
	uint32 count;
	const TreeNode *nodes;
	const Path *paths;
	Pair *left;		/* the weight that ends here, until it is set aside */
	bool *inside;	/* whether it is among the stacks now under suspicion */
	uint32 *owner;	/* the innermost function of the application, if any */
	uint32 *caller; /* the owner above the suspect's function, if any */
	Pair *totals;

	uint32 suspect_count;
	Suspect *suspects; /* each function's total, then its self weight */
	Pair *by_caller;   /* by function; the last is for stacks without one */
} Search;

extern Search *begin_search(Changes *changes);

/* Weighs each suspect within the stacks under suspicion, and returns those. */
extern Pair weigh_suspects(Search *s);

/* Keeps under suspicion only the stacks that are this suspect's. */
extern void narrow_to(Search *s, const Suspect *suspect);

/*
 * Sums the stacks under suspicion by the application function that calls this
 * one.
 */
extern Pair weigh_callers(Search *s, uint32 function);

/* Puts all the stacks that are left under suspicion, and returns them. */
extern Pair suspect_all(Search *s);

static inline void
pair_add(Pair *sum, Pair more)
{
	sum->a += more.a;
	sum->b += more.b;
}

static inline uint32
function_of(const Search *s, const Change *change)
{
	return change - s->changes->functions;
}

#endif
