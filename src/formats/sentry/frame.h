/*
 * sentry/frame.h
 *		One frame of Sentry's sample format.
 */
#ifndef PROFILE_SENTRY_FRAME_H
#define PROFILE_SENTRY_FRAME_H

#include "model/profile.h"

/* Reads and interns a frame.  The object is scratch space, for reuse. */
extern uint32 read_sentry_frame(JsonCursor *c, Profile *p,
								JsonObject *attributes);

/* Whether the text form would read an attribute of this name as a field. */
extern bool is_sentry_frame_key(Str key);

#endif
