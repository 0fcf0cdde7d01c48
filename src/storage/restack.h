/*
 * restack.h
 *		Applies a rule to a value's stacks, at once or when they are needed.
 *
 * Applying a rule to a large merge takes the union of the stacks that it keeps.
 * A top list or a graph does not need that, and a forest applies the rule to
 * its outlines instead.  So such a transform is deferred.  Only a forest and a
 * further transform read a deferred value.  For all else it is settled first,
 * which pg/datum/lazy.c does.
 */
#ifndef PROFILE_RESTACK_H
#define PROFILE_RESTACK_H

#include "storage/value.h"

/*
 * Maps the value's stacks with a map within the pool, which must keep details.
 * A map of NULL changes nothing.  The result may point to the value.
 */
extern Value *restack(const Value *value, Pool *pool, StackMap *map);

/* Carries out a deferred transform.  Any other value, or NULL, is returned. */
extern const Value *value_settle(const Value *value);

/* One transform of a deferred value, for the outlines of some profile. */
typedef struct OutlineRule
{
	const Value *value;
	StackMap *there;
	StackMap *back;
} OutlineRule;

/* The last one to apply comes first. */
typedef VECTOR(OutlineRule) OutlineRules;

/* The transforms of a value.  It has none if it is NULL or not deferred. */
extern OutlineRules outline_rules(const Value *value, Profile *p);

/*
 * Replaces an outline, which must own its arrays, by what they make of it.
 * Returns the weight that they drop.
 */
extern int64 outline_rules_apply(OutlineRules rules, Outline *outline);

extern void outline_rules_free(OutlineRules rules);

#endif
