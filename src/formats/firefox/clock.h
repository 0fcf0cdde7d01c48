/*
 * firefox/clock.h
 *		The start, the duration and the wall time of a Firefox profile.
 *
 * Many programs write this format, and they mean different things by a sample's
 * time and weight.  No field says which, so the producer is recognized by its
 * metadata.
 */
#ifndef PROFILE_FIREFOX_CLOCK_H
#define PROFILE_FIREFOX_CLOCK_H

#include "formats/firefox/document.h"

/*
 * The most CPU time, in nanoseconds, that a thread's first sample can have.  It
 * has no previous sample, so most producers put anything there.  But samply
 * gives each of perf's samples its period.
 */
extern int64 firefox_max_first_cpu(const FirefoxDocument *doc);

/*
 * Counts the offsets from the first sample, and sets the extent.  The samples
 * of each thread for which ticks is true are weighed in wall time.
 */
extern void firefox_finish_timeline(const FirefoxDocument *doc,
									const bool *ticks);

#endif
