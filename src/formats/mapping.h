/*
 * mapping.h
 *		A part of a binary in a process's memory, as profilers describe it.
 */
#ifndef PROFILE_FORMATS_MAPPING_H
#define PROFILE_FORMATS_MAPPING_H

#include "model/unnamed.h"

/* A longer id is ignored, since it would be copied for every address. */
#define MAX_BUILD_ID_BYTES 256

typedef struct MemoryMapping
{
	StringId module;
	StringId build; /* or NO_STRING */
	uint64 start;
	uint64 limit;
	uint64 offset; /* of start, in the file */
} MemoryMapping;

static inline bool
is_build_id(Str text)
{
	return text.len > 0 && text.len <= MAX_BUILD_ID_BYTES;
}

static inline bool
is_kernel_address(uint64 address)
{
	return address > PG_INT64_MAX;
}

static inline bool
mapping_contains(const MemoryMapping *mapping, uint64 address)
{
	return address >= mapping->start && address < mapping->limit;
}

/*
 * Names a frame of pprof or OTLP that has no function: by its place in the
 * build if that is known, and otherwise by the address as it is.
 */
extern void name_by_mapping(Profile *p, Frame *frame,
							const MemoryMapping *mapping, uint64 address);

#endif
