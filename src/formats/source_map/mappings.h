/*
 * source_map/mappings.h
 *		Decodes the "mappings" of a source map.
 */
#ifndef PROFILE_FORMATS_SOURCE_MAP_MAPPINGS_H
#define PROFILE_FORMATS_SOURCE_MAP_MAPPINGS_H

#include "storage/debug_source_map.h"

#define SOURCE_MAP_FORMAT "source map"

/*
 * Appends a mapping for each segment, in the order of the text.  Its source and
 * name are indexes into lists of these lengths, counted from 1.  The path is
 * that of the text, for messages.
 */
extern void decode_mappings(SourceMap *map, Str text, const char *path,
							uint32 sources, uint32 names);

extern void add_mapping(SourceMap *map, Mapping mapping);

/* The number of a name or path, which is added if it is new. */
extern uint32 add_map_string(SourceMap *map, Str text);

#endif
