/*
 * known.h
 *		Keeps a rise that has a finding from being reported again.
 */
#ifndef PROFILE_ANALYSIS_WATCH_KNOWN_H
#define PROFILE_ANALYSIS_WATCH_KNOWN_H

#include "analysis/watch/evidence.h"
#include "analysis/watch/finding.h"

/* The open finding for the function of this series, or NULL. */
extern Finding *finding_of(const Findings *findings, const History *h,
						   uint32 series);

/*
 * Whether a recent cause was renamed within the window.  Only its present name
 * is known, so its earlier stacks could not be marked as explained.
 */
extern bool spans_renamed_cause(const Findings *findings, const Window *w);

/*
 * Marks the stacks of the known causes as explained.  The finding of a climb
 * moves to a relative that now fits better.
 */
extern void mark_known_causes(Findings *findings, Evidence *e);

#endif
