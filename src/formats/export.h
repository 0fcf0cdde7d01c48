/*
 * export.h
 *		The limits on an exported file.
 *
 * A profile holds each prefix of a stack once, and most formats spell every
 * stack out, so a small value can stand for a huge file.  A writer adds up the
 * depths of its stacks before it writes any, and checks its size as it goes.
 */
#ifndef PROFILE_EXPORT_H
#define PROFILE_EXPORT_H

#include "base/base.h"

static inline void
check_export_frames(uint64 frames)
{
	check_limit(frames, MAX_ITEMS, "number of frames in the exported stacks");
}

static inline void
check_export_bytes(uint64 bytes)
{
	check_limit(bytes, MAX_INPUT_BYTES, "size in bytes of the exported file");
}

#endif
