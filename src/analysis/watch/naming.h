/*
 * naming.h
 *		Tells a real rise from a change in which frames are symbolized.
 *
 * A store may have debug files for one release and not for another.  Functions
 * then seem to appear at the release, although they cost what they did.
 */
#ifndef PROFILE_ANALYSIS_WATCH_NAMING_H
#define PROFILE_ANALYSIS_WATCH_NAMING_H

#include "analysis/watch/window.h"

/* Whether a change in how many frames are named could explain the rise. */
extern bool may_be_naming(const Window *w, const Rise *rise);

#endif
