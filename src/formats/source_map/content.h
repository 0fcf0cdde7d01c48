/*
 * source_map/content.h
 *		What a source's text adds to its mappings.
 *
 * A map names only identifiers that are still in the bundle.  A constructor has
 * none, and neither has a function that the minifier moved to its only caller.
 * The map also does not say whether an identifier is being defined.  Most maps
 * carry the sources, which are too large to store, so they are consulted once,
 * while the map is read.
 */
#ifndef PROFILE_FORMATS_SOURCE_MAP_CONTENT_H
#define PROFILE_FORMATS_SOURCE_MAP_CONTENT_H

#include "storage/debug_source_map.h"

typedef struct SourceLine
{
	uint32 start;
	uint32 ascii;  /* how many bytes of it come before any that is not ASCII */
	uint32 indent; /* in characters */
	uint32 parent; /* the nearest earlier line with less, or NOT_FOUND */
} SourceLine;

/* Initialize it with zeros.  It can be used for one source after another. */
typedef struct SourceText
{
	Str text;
	VECTOR(SourceLine) lines;
} SourceText;

extern void source_text_set(SourceText *source, Str text);

/* Revises the name and the role of a mapping into this source. */
extern void consult_source(const SourceText *source, SourceMap *map,
						   Mapping *mapping);

#endif
