/*
 * bundled_frame.h
 *		What a source map says of one JavaScript frame.
 */
#ifndef PROFILE_ANALYSIS_TRANSFORM_BUNDLED_FRAME_H
#define PROFILE_ANALYSIS_TRANSFORM_BUNDLED_FRAME_H

#include "storage/debug_source_map.h"

/* It marks a frame as mapped, and a merge keeps it. */
#define MAPPED_MODULE STR("[source map]")

/*
 * The script that a frame is in, as the profiler spells it.  NO_STRING if it
 * has no line, or has been through its source map already.
 */
extern StringId frame_script(const Profile *p, const Frame *frame);

/* A frame's column, which some agents put in its name.  0 if it is unknown. */
extern int32 frame_column(const Profile *p, const Frame *frame);

/*
 * The frame as it is in its source, given the map of its script.  It has a new
 * module and no details, unless it cannot be placed and so stays as it is.
 */
extern Frame original_frame(Profile *p, Frame frame, DebugFile *map);

#endif
