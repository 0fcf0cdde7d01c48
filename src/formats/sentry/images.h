/*
 * sentry/images.h
 *		Places native frames in the binaries that "debug_meta" lists.
 *
 * An SDK sends a frame as an "instruction_addr" in its process.  The reader
 * makes it a frame of model/unnamed.h, with that address as an attribute.  The
 * writer undoes this if the reader would then do exactly the same again.
 * Otherwise it adds EXTRA_KEY, in whose presence frames are read as written.
 *
 * Versions 1.0 and 1.1 placed no frames, and their dumps must give the values
 * that were dumped.  Only the order of its keys tells such a dump from an SDK's
 * document, so frames are read as written in that order too.  The writer leaves
 * that order when it wants them placed.
 */
#ifndef PROFILE_SENTRY_IMAGES_H
#define PROFILE_SENTRY_IMAGES_H

#include "model/profile.h"

/* Replaces each of these stacks by one whose frames are placed. */
extern void sentry_place_stacks(Profile *p, uint32 *stacks, uint32 count);

typedef struct SentFrames
{
	const Profile *p; /* has their strings */
	Frame *frames;	  /* by the original's frame; NULL to write those */
	bool needs_extra_key;
} SentFrames;

/* The frames to write in a document that has no other need of EXTRA_KEY. */
extern SentFrames sentry_frames_as_sent(const Profile *p);

#endif
