/*
 * regressions.h
 *		Which functions' shares differ between two sets of profiles by more
 *		than chance.
 *
 * Each profile is one observation of every function's self share.  Only the
 * shares that are not zero are summed; the count of profiles implies the rest.
 */
#ifndef PROFILE_REGRESSIONS_H
#define PROFILE_REGRESSIONS_H

#include "analysis/calltree.h"
#include "analysis/statistics.h"

typedef struct FunctionShares
{
	Group group;
	Moments sides[2];
} FunctionShares;

typedef struct Observations
{
	Profile *strings; /* of the groups, and nothing else */
	Dict keys;
	VECTOR(FunctionShares) functions;
	int64 profiles[2];
} Observations;

extern Observations *observations_create(void);

/* Adds a profile's first metric, if it has weight, growing in the context. */
extern void observations_add(Observations *o, Profile *p, int side,
							 MemoryContext context);

/* The sums of a frame's function.  Its strings may be of any profile. */
extern FunctionShares *observations_find(Observations *o, const Profile *from,
										 Frame frame);

extern void observations_combine(Observations *o, const Observations *more);

typedef struct Change
{
	const Group *group;
	double shares[2]; /* the means */
	WelchTest test;
	double q_value;
	const char *verdict; /* or NULL */
} Change;

/* Whether each side has the two observations that a test needs. */
static inline bool
observations_suffice(const Observations *o)
{
	return o->profiles[SIDE_A] >= 2 && o->profiles[SIDE_B] >= 2;
}

/* A change for each function, the most certain first. */
extern Change *find_changes(const Observations *o);

#endif
