/*
 * source_map/read.h
 *		Reads a source map, as ECMA-426 specifies it.
 */
#ifndef PROFILE_FORMATS_SOURCE_MAP_READ_H
#define PROFILE_FORMATS_SOURCE_MAP_READ_H

#include "storage/debug_source_map.h"

/* What the caller knows of the bundle.  Any of it may be NO_STR. */
typedef struct BundleFacts
{
	Str file; /* replaces the map's own, even if it is empty */
	Str release;
	Str debug_id; /* must agree with the map's own */
} BundleFacts;

/* From the file as it was saved.  The result is ready to be stored. */
extern SourceMap *read_source_map(Str file, BundleFacts facts);

#endif
