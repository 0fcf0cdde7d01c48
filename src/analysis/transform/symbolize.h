/*
 * symbolize.h
 *		Names frames from debug files, and lists the files that a profile needs.
 */
#ifndef PROFILE_ANALYSIS_TRANSFORM_SYMBOLIZE_H
#define PROFILE_ANALYSIS_TRANSFORM_SYMBOLIZE_H

#include "model/stack_map.h"
#include "storage/debug_file.h"

/*
 * The rule that replaces each frame by what the files say of it.  A frame is
 * looked up only in a file that has its id.  Of several such files, the one
 * with the most detail is used, whatever their order.
 *
 * The rule caches its results, so it may serve only one target profile.
 */
extern StackRule symbolize_rule(DebugFile *const *files, uint32 count);

/* The frames that one debug file could name. */
typedef struct MissingFile
{
	DebugKind kind;
	Str id;
	Str path; /* of the binary; the least, if it has several */
	int64 frames;
	int64 self;	 /* the weight of the stacks that end in such a frame */
	int64 total; /* of those that have one */
} MissingFile;

typedef VECTOR(MissingFile) MissingFiles;

/*
 * The files that the profile needs, by total descending and then by id.  All
 * its frames must be in use, as they are in a decoded value.
 */
extern MissingFiles missing_files(const Profile *p, uint32 metric);

#endif
