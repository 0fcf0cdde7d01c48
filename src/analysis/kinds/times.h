/*
 * times.h
 *		Computes CPU time and wall time from the clocks that a profile has.
 */
#ifndef PROFILE_ANALYSIS_KINDS_TIMES_H
#define PROFILE_ANALYSIS_KINDS_TIMES_H

#include "analysis/kinds/planner.h"

/* Adds the measures "cpu" and "wall", where the input allows it. */
extern void add_times(Planner *p);

#endif
