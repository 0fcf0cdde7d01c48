/*
 * symbolize.h
 *		Names frames from debug files, and lists the files that a profile needs.
 */
#ifndef PROFILE_ANALYSIS_TRANSFORM_SYMBOLIZE_H
#define PROFILE_ANALYSIS_TRANSFORM_SYMBOLIZE_H

#include "analysis/transform/bundles.h"
#include "model/stack_map.h"

/*
 * The rule that replaces each frame by what the files say of it.  A frame is
 * looked up only in a file that has its id.  Of several such files, the one
 * with the most detail is used, whatever their order.  A JavaScript frame is
 * looked up in the map that has been chosen for its script.
 *
 * The rule caches its results, so it may serve only one target profile.
 */
extern StackRule symbolize_rule(DebugFile *const *files, uint32 count,
								const Scripts *scripts);

/*
 * Has such a rule look up these frames of its target now.  A stored value lists
 * its frames by address, more or less.  That is a quicker order for a file than
 * the one in which its stacks have them.
 */
extern void symbolize_ahead(StackRule rule, Profile *p, uint32 first,
							uint32 end);

/* The frames that one debug file could name. */
typedef struct MissingFile
{
	DebugKind kind;
	Str id;	  /* NO_STR for a bundle that has none */
	Str path; /* of the binary or bundle; the least, if it has several */
	int64 frames;
	int64 self;	 /* the weight of the stacks that end in such a frame */
	int64 total; /* of those that have one */
} MissingFile;

typedef VECTOR(MissingFile) MissingFiles;

/*
 * The files that the profile needs, by total descending and then by id and
 * path.  All its frames must be in use, as they are in a decoded value.
 */
extern MissingFiles missing_files(const Profile *p, uint32 metric);

/* Likewise without weights or order.  It reads only frames and metadata. */
extern MissingFiles needed_files(const Profile *p);

#endif
