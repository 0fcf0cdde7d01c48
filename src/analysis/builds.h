/*
 * builds.h
 *		The directory in which an application was built or deployed.
 *
 * No rule on one path can tell /srv/blue/views.py from /srv/green/views.py,
 * which are one file in two builds, and /app/orders/views.py from
 * /app/users/views.py, which are two files.  What tells them is that the last
 * two run together.  So a build's directory is the deepest one that holds all
 * the application's files of one side.
 *
 * A side may have several builds, though, of which a row or a stack has one.
 * That is believed only where it shows many functions to be there twice.
 */
#ifndef PROFILE_BUILDS_H
#define PROFILE_BUILDS_H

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
