/*
 * pprof/locations.h
 *		Groups a profile's frames into pprof's locations, for the writer.
 *
 * A location is a frame that was really called, with the frames that were
 * inlined into it.  "go build -pgo" weighs only the calls within a sample's
 * last two locations, so with a location for each frame it would miss many.
 */
#ifndef PROFILE_PPROF_LOCATIONS_H
#define PROFILE_PPROF_LOCATIONS_H

#include "formats/pprof/builds.h"

typedef struct PprofLocations
{
	/* By node: the node at which the location above its own ends. */
	uint32 *callers;

	/* By node: the first node with the same frames up to its caller. */
	uint32 *firsts;

	uint32 *ids;		   /* by such a first node; 0 until it is used */
	VECTOR(uint32) leaves; /* by id - 1, a node that has the location */
} PprofLocations;

extern PprofLocations pprof_find_locations(const Profile *p,
										   const PprofBuilds *builds);

/* The id of the location that ends at a node.  Ids count from 1. */
extern uint32 pprof_location_id(PprofLocations *locations, uint32 node);

#endif
