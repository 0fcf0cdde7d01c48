/*
 * counts.h
 *		Works out what a plain count, such as "samples", is of.
 */
#ifndef PROFILE_ANALYSIS_KINDS_COUNTS_H
#define PROFILE_ANALYSIS_KINDS_COUNTS_H

#include "analysis/kinds/planner.h"

/* Call it once every metric has its measure. */
extern void settle_plain_counts(Planner *p);

#endif
