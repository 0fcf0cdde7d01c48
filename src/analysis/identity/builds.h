/*
 * builds.h
 *		The directory in which an application was built or deployed.
 *
 * /srv/blue/views.py and /srv/green/views.py are one file in two builds, while
 * /app/orders/views.py and /app/users/views.py are two files.  The paths do not
 * show the difference; only that the last two run together does.  So a build's
 * directory is the deepest one that holds all the application's files of one
 * side.
 *
 * During a rollout a side has several builds, and each row or stack is of one.
 * So directories are also worked out by row or stack.  Those are used instead
 * if, without them, many functions would be counted twice.
 */
#ifndef PROFILE_ANALYSIS_IDENTITY_BUILDS_H
#define PROFILE_ANALYSIS_IDENTITY_BUILDS_H

#include "model/profile.h"

typedef struct SourceFile
{
	Str path;
	size_t build; /* the length of its build's directory, or 0 if not known */

	/* For settle_builds(), which gets a file once for each function. */
	StringId function;
	bool locates[2]; /* it ran on that side, and locates_build() */
} SourceFile;

/* Whether a frame's file, as its stable key has it, says where its build is. */
extern bool locates_build(const Profile *p, const Frame *frame,
						  const Frame *key);

/* The deepest directory that holds this one, unless NO_STR, and the file. */
extern Str shared_directory(Str directory, Str path);

/* Notes that the file was in one row or stack with others in this directory. */
static inline void
note_build(SourceFile *file, size_t directory)
{
	if (directory > 0 && (file->build == 0 || directory < file->build))
		file->build = directory;
}

/*
 * Sets the build of every file that is in one.  The rest of its path is then
 * the same in every build.
 */
extern void settle_builds(SourceFile *files, uint32 count);

/*
 * Does all that for the stable keys of a profile's frames.  Each of the two
 * metrics is a side; the second may be NULL.
 */
extern void strip_build_directories(Profile *p, const Metric *const *sides,
									Frame *keys);

#endif
