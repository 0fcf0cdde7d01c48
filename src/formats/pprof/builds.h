/*
 * pprof/builds.h
 *		Makes up mappings for the frames that lack names, for the writer.
 *
 * With a mapping and an address, "go tool pprof" can name such a frame from the
 * binary, and the reader arrives at the same frame again.
 */
#ifndef PROFILE_PPROF_BUILDS_H
#define PROFILE_PPROF_BUILDS_H

#include "formats/mapping.h"

typedef struct PprofBuild
{
	StringId module;
	Str id;
} PprofBuild;

typedef struct PprofAddress
{
	uint32 mapping_id; /* from 1, or 0 for a frame that is written by name */
	uint64 address;
} PprofAddress;

typedef struct PprofBuilds
{
	VECTOR(PprofBuild) mappings; /* by id - 1 */
	PprofAddress *addresses;	 /* by frame */
} PprofBuilds;

extern PprofBuilds pprof_find_builds(const Profile *p);

#endif
