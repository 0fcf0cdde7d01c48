/*
 * debug_source_map.h
 *		The source map kind of profile_debug_file.
 *
 * It is a list of mappings, sorted by their position in the bundle and
 * numbered from 0.  A lookup decodes one block of them and the blocks of the
 * strings that it needs.  They are kept with the file, so keep its memory
 * context current.
 */
#ifndef PROFILE_STORAGE_DEBUG_SOURCE_MAP_H
#define PROFILE_STORAGE_DEBUG_SOURCE_MAP_H

#include "storage/debug_file.h"

#define MAX_MAPPINGS (MAX_ITEMS / 2)

/* Both count from 0, and columns count UTF-16 code units. */
typedef struct Position
{
	int32 line;
	int32 column;
} Position;

/* A frame counts from 1, and must be able to hold any position. */
#define MAX_POSITION (PG_INT32_MAX - 1)

static inline int
compare_positions(Position a, Position b)
{
	DECIDE_BY(COMPARE(a.line, b.line));
	return COMPARE(a.column, b.column);
}

/* Where the code at a mapping comes from.  These numbers are stored. */
typedef enum Provenance
{
	FROM_NOWHERE = 0, /* the bundler wrote it */
	FROM_SOURCE = 1,
	FROM_LIBRARY = 2
} Provenance;

/* What a mapping's name stands for.  These are stored too. */
typedef enum NameRole
{
	ROLE_NONE = 0,
	ROLE_TOKEN = 1,		 /* the identifier there, of which no more is known */
	ROLE_DEFINITION = 2, /* that identifier, which is declared or assigned */
	ROLE_FUNCTION = 3	 /* the function or constructor that begins there */
} NameRole;

/* Strings are numbered from 1, and NO_STRING is none. */
typedef struct Mapping
{
	Position generated;
	Position original;
	uint32 source;
	uint32 name; /* NO_STRING exactly with ROLE_NONE */
	uint8 provenance;
	uint8 role;
} Mapping;

/* A source map in memory. */
typedef struct SourceMap
{
	/* Any of these may be empty. */
	Str bundle; /* from script_path() */
	Str release;
	Str debug_id;

	Dict strings; /* a string's number is one more than its key's */
	VECTOR(Mapping) mappings;
} SourceMap;

/* Appends the stored value.  Generated positions must be strictly ascending. */
extern void source_map_put(StringInfo out, const SourceMap *map);

/* Empty if the map was made without one.  This allocates nothing. */
extern Str source_map_release(const DebugFile *file);

/* How many mappings are at this position or before it. */
extern uint32 source_map_count_through(DebugFile *file, Position position);

/* The mapping with this number, or NULL if there is none. */
extern const Mapping *source_map_mapping(DebugFile *file, int64 number);

/* A string that a mapping refers to, or NO_STR. */
extern Str source_map_string(DebugFile *file, uint32 number);

/* Raises an error unless the whole file is valid. */
extern void source_map_check(DebugFile *file);

#endif
