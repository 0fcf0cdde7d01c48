/*
 * known.h
 *		Keeps a rise that has a finding from being reported again.
 */
#ifndef PROFILE_ANALYSIS_WATCH_KNOWN_H
#define PROFILE_ANALYSIS_WATCH_KNOWN_H

#include "analysis/watch/evidence.h"
#include "analysis/watch/finding.h"

/* The finding that lasts for the function of this series, or NULL. */
extern Finding *finding_of(const Findings *findings, const History *h,
						   uint32 series);

/*
 * Whether a recent cause was renamed within the window.  Only its present name
 * is known, so it could not be set aside.
 */
extern bool spans_renamed_cause(const Findings *findings, const Window *w);

/* Sets aside the known causes that may explain rises, and corrects climbs. */
extern void set_known_aside(Findings *findings, Evidence *e);

#endif
