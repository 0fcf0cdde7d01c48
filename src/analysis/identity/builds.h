/*
 * builds.h
 *		The directory in which an application was built or deployed.
 *
 * /srv/blue/views.py and /srv/green/views.py are one file in two builds, while
 * /app/orders/views.py and /app/users/views.py are two files.  The paths alone
 * do not show the difference.  What does is that the last two run in the same
 * process.  So a build's directory is taken to be the deepest one that holds
 * all the application's files on one side of a comparison.
 *
 * During a rollout, one side has several builds, but each row or stack comes
 * from just one.  So the directories are also worked out by row or stack.
 * Those are used instead if many functions would otherwise be counted twice.
 */
#ifndef PROFILE_ANALYSIS_IDENTITY_BUILDS_H
#define PROFILE_ANALYSIS_IDENTITY_BUILDS_H

#include "model/packed.h"

typedef struct SourceFile
{
	Str path;
	size_t build; /* the length of its build's directory, or 0 if not known */

	/* For settle_builds(), which gets a file once for each function. */
	StringId function;
	bool locates[2]; /* it ran on that side, and locates_build() */
} SourceFile;

/*
 * Whether a frame's file, as it is in the stable key, is evidence of where the
 * build's directory is.
 */
extern bool locates_build(const Profile *p, const Frame *frame,
						  const Frame *key);

/*
 * The deepest directory that contains both the given directory and the file.
 * For NO_STR, it is the file's own directory.
 */
extern Str shared_directory(Str directory, Str path);

/*
 * Records that the file shared a row or stack with others under a directory,
 * given as a length of its path.  The outermost such directory is kept.
 */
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
 * Does all that for the stable keys of a profile's frames, given the outlines
 * of its stacks on each side.
 */
extern void strip_build_directories(Profile *p, const Packed *stacks,
									Frame *keys);

#endif
