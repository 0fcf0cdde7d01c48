/*
 * whole.h
 *		Detects a release that slows everything, and so changes no share.
 */
#ifndef PROFILE_ANALYSIS_WATCH_WHOLE_H
#define PROFILE_ANALYSIS_WATCH_WHOLE_H

#include "analysis/watch/window.h"

/*
 * Whether a release at the window's start made everything slower.  If so, fills
 * in the rise of the whole per profile.
 */
extern bool whole_has_risen(const Window *w, Rise *rise);

#endif
