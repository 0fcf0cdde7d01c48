/*
 * split.h
 *		Makes a profile for each kind of a plan.
 */
#ifndef PROFILE_ANALYSIS_TRANSFORM_SPLIT_H
#define PROFILE_ANALYSIS_TRANSFORM_SPLIT_H

#include "analysis/kinds/plan.h"

extern bool plan_has_one_kind(const KindPlan *plan);

/* Whether the only result would be the profile as it is. */
extern bool plan_changes_nothing(const KindPlan *plan, const Summary *summary);

/* For a plan of one kind: makes the profile its result. */
extern void reweigh_by_plan(Profile *p, const KindPlan *plan);

/* The profile is valid only during the call. */
typedef void (*TakeKind)(Str kind, const Profile *p, void *arg);

/*
 * Calls take() for the main kind, and then for each other.  A kind without
 * weight is left out, except the main one if all are so.  The profile is
 * used up.
 */
extern void split_by_kind(Profile *p, const KindPlan *plan, TakeKind take,
						  void *arg);

#endif
