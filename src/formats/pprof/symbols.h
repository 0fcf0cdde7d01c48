/*
 * pprof/symbols.h
 *		Reads pprof's mappings, functions and locations, and makes stacks of
 *		them.
 */
#ifndef PROFILE_PPROF_SYMBOLS_H
#define PROFILE_PPROF_SYMBOLS_H

#include "formats/mapping.h"
#include "formats/notice.h"
#include "formats/pprof/strings.h"

/* A run of location_frames, innermost first. */
typedef struct Location
{
	uint32 first;
	uint32 count;
} Location;

/* Initialize it with zeros, except for the profile and the strings. */
typedef struct PprofSymbols
{
	Profile *p;
	PprofStrings *strings;
	JsonObject build_ids; /* by the mapping's file */
	int64 repeated_definitions;

	IdMap mapping_numbers;
	VECTOR(MemoryMapping) mappings;
	IdMap function_numbers;
	VECTOR(Frame) functions;
	uint32 idless_functions; /* see function_of() */
	Span second_idless;
	bool matches_by_position;
	bool matches_by_location;
	JsonObject attributes;
	IdMap inlined_attributes; /* by those of the function */
	IdMap location_numbers;
	VECTOR(Location) locations;
	VECTOR(uint32) location_frames;

	VECTOR(Location) stack; /* of the sample being read */

	/* A small reference to a location can stand for many. */
	uint64 inlined_frames;
} PprofSymbols;

/* Locations come after all mappings and functions. */
extern void pprof_read_mapping(PprofSymbols *s, ProtobufField *field);
extern void pprof_read_function(PprofSymbols *s, ProtobufField *field);
extern void pprof_read_location(PprofSymbols *s, ProtobufField *outer);

/* Notes some of a sample's locations, which come leaf first. */
extern void pprof_read_stack_locations(PprofSymbols *s, ProtobufField *field);

/* The stack of the locations noted since the last call. */
extern uint32 pprof_finish_stack(PprofSymbols *s);

/* Checks what only the whole file shows, and tells what was repaired. */
extern void pprof_finish_symbols(const PprofSymbols *s, Notice *notice);

#endif
