/*
 * sentry_profiles.h
 *		What the server must know of a Sentry profile before it hands it on.
 */
#ifndef PGPROFILE_SERVE_PROTOCOLS_SENTRY_PROFILES_H
#define PGPROFILE_SERVE_PROTOCOLS_SENTRY_PROFILES_H

#include "pgprofile/serve/delivery/sentry_items.h"

/*
 * Whether the current item is a profile that we read.  Sentry also takes
 * Android's traces, Perfetto's, and its own format from before version 1.
 */
extern bool is_sample_profile(const Items *items);

/*
 * If this profile is from Ruby's Vernier, appends it with the weight of each
 * sample and returns true.  Its transaction took so many microseconds.
 */
extern bool weigh_vernier(Str profile, int64 duration, StringInfo out);

#endif
