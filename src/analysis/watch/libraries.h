/*
 * libraries.h
 *		Attributes the rise of a library to the application code that calls it.
 */
#ifndef PROFILE_ANALYSIS_WATCH_LIBRARIES_H
#define PROFILE_ANALYSIS_WATCH_LIBRARIES_H

#include "analysis/watch/stacks.h"

extern bool is_library(const History *h, uint32 function);

/*
 * The innermost function of the application above most of a series' rise, if it
 * is to blame: it makes the call itself, or the series rose for it and not for
 * its other callers.  Otherwise NOT_FOUND.
 */
extern uint32 find_owner(const History *h, uint32 series, const Stacks *before,
						 const Stacks *after);

#endif
