/*
 * perf/binaries.h
 *		Gives the frames that perf could not name a build and an address.
 *
 * This takes the events that --show-mmap-events prints.  They have the build
 * ids after "perf record --buildid-mmap".  Otherwise those come from comments
 * before them, each with a line of "perf buildid-list":
 *
 *		# build id : 5d1c9e0a... /srv/shop
 */
#ifndef PROFILE_PERF_BINARIES_H
#define PROFILE_PERF_BINARIES_H

#include "formats/lines.h"
#include "formats/mapping.h"

typedef struct PerfMapping
{
	MemoryMapping mapping;
	uint32 previous; /* of the same path, or NOT_FOUND */
	bool is_mixed;	 /* the path has had more than one build so far */
} PerfMapping;

/* Initialize it with zeros, except for the profile. */
typedef struct PerfBinaries
{
	Profile *p;
	IdMap listed_builds; /* by path */
	VECTOR(PerfMapping) mappings;
	IdMap latest;			 /* by path */
	IdMap latest_in_process; /* by path and pid */

	/*
	 * Depending on its version, perf prints a call chain as offsets in the
	 * files or as addresses in the process.  This is set once one is seen that
	 * can only be the latter.
	 */
	bool saw_absolute_chain;
} PerfBinaries;

/* Where a frame was found. */
typedef struct PerfPlace
{
	uint64 address;
	bool is_absolute; /* in the process, and not an offset in the file */
	bool is_return;	  /* it follows a call */
	uint32 process;	  /* the pid, or else the tid */
} PerfPlace;

/* These take note of the current line, if it is of their kind. */
extern void perf_read_build_id(PerfBinaries *b, Lines *lines);
extern void perf_read_mapping(PerfBinaries *b, Lines *lines);

/* Sets saw_absolute_chain if this address of a call chain shows it. */
extern void perf_judge_chain(PerfBinaries *b, StringId module, uint64 address);

/* Returns the frame of this number with its build and address, or as it is. */
extern uint32 perf_place_frame(PerfBinaries *b, uint32 number, PerfPlace place);

#endif
