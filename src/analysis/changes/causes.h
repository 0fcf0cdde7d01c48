/*
 * causes.h
 *		The few functions whose change explains that of the others.
 */
#ifndef PROFILE_ANALYSIS_CHANGES_CAUSES_H
#define PROFILE_ANALYSIS_CHANGES_CAUSES_H

#include "analysis/changes/regressions.h"

/*
 * Sets is_cause, and only on changes that have a verdict.  A function whose own
 * tests find nothing may get a verdict here, from the test of a library
 * function that changed below it and hardly anywhere else.  That test is called
 * its witness.
 */
extern void mark_causes(Changes *changes);

#endif
