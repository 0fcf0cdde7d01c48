/*
 * origin.h
 *		Whether a frame is the application's own, or a library's or runtime's.
 *
 * This one rule colours the pictures, chooses the causes of a change, and
 * fills in what profile_mark_app() is not told.  It knows where libraries are
 * installed and what standard libraries are called; all else is application.
 */
#ifndef PROFILE_ANALYSIS_IDENTITY_ORIGIN_H
#define PROFILE_ANALYSIS_IDENTITY_ORIGIN_H

#include "model/profile.h"

/* The frame's in_app if that is known, else yes or no by its strings alone. */
extern InApp guess_in_app(const Profile *p, const Frame *frame);

/*
 * Whether any frame with a group in a call tree is marked as the application's.
 */
extern bool profile_marks_application(const Profile *p, const uint32 *group_of);

/*
 * Whether to treat a frame as a library's.  If the profiler marks any frames as
 * the application's, it is trusted to have marked them all, and nothing is
 * guessed.
 */
extern bool frame_is_library(const Profile *p, const Frame *frame,
							 bool app_is_marked);

/*
 * The file that a folded stack has in a name, as py-spy writes it:
 * "dumps (json/__init__.py:231)".  NO_STR for other names.
 */
extern Str file_in_name(Str name);

#endif
