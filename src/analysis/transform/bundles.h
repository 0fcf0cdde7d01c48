/*
 * bundles.h
 *		The scripts of a profile, and which source map belongs to each.
 *
 * A script that has a debug id takes the map with that id, and never one with
 * another.  Otherwise a map's file name must match the end of the script's
 * path.  Names are not unique, so where there is doubt, no map is used.
 */
#ifndef PROFILE_ANALYSIS_TRANSFORM_BUNDLES_H
#define PROFILE_ANALYSIS_TRANSFORM_BUNDLES_H

#include "storage/debug_file.h"

typedef struct Script
{
	Str url;		  /* as its frames have it */
	Str path;		  /* from script_path() */
	Str debug_id;	  /* from Sentry's images, or NO_STR */
	bool is_minified; /* by its looks */
	DebugFile *map;	  /* set by choose_source_maps(), or NULL */
} Script;

typedef struct Scripts
{
	VECTOR(Script) list;
	Dict urls; /* numbered like the list */
	Str release;
	Dict debug_ids; /* of all the images, whether frames use them or not */
} Scripts;

/* The files of the frames that have a line and have not been mapped. */
extern Scripts *profile_scripts(const Profile *p);

/* Adds a script if it is new.  The result is valid until the next call. */
extern Script *add_script(Scripts *scripts, Str url);

/* The script of a frame that has not been mapped, or NULL. */
extern const Script *script_of_frame(const Scripts *scripts, const Profile *p,
									 const Frame *frame);

/*
 * Gives each script its map.  Files of another kind are ignored, and the order
 * of the files does not matter.
 */
extern void choose_source_maps(Scripts *scripts, DebugFile *const *files,
							   uint32 count);

#endif
