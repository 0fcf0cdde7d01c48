/*
 * stable.h
 *		A function's name, file and module, less what changes between builds.
 *
 * These rules look at one frame.  The directory in which an application was
 * built can only be told from several; that is left to builds.h.
 */
#ifndef PROFILE_ANALYSIS_IDENTITY_STABLE_H
#define PROFILE_ANALYSIS_IDENTITY_STABLE_H

#include "model/profile.h"

/* From a key under group_by 'function', adding any new strings to p. */
extern Frame stable_key(Profile *p, Frame key);

/*
 * An absolute path with "*" for the version, commit or number in the name of a
 * directory in which it was deployed.  The rest of the path stays as it is.
 */
extern StringId file_in_any_deployment(Profile *p, StringId file);

/*
 * These rules and those of origin.h scan a frame's strings once for each frame,
 * and a small value can have many frames with one long name.  This adds a
 * frame's strings to a count of bytes, and raises an error past the limit.
 */
extern void count_frame_text(int64 *bytes, const Profile *p,
							 const Frame *frame);

#endif
