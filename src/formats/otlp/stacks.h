/*
 * otlp/stacks.h
 *		Copies stacks from an OTLP file's dictionary into one profile.
 */
#ifndef PROFILE_OTLP_STACKS_H
#define PROFILE_OTLP_STACKS_H

#include "formats/mapping.h"
#include "formats/otlp/attributes.h"

/* Initialize it with zeros, except for the dictionary and the profile. */
typedef struct OtlpStacks
{
	OtlpDictionary *d;
	Profile *p;

	/* What each index into the dictionary has become. */
	IdMap names;
	IdMap mapping_numbers; /* a position in mapping_list */
	IdMap locations;	   /* a position in location_frames */
	IdMap stacks;

	VECTOR(MemoryMapping) mapping_list;

	/* Each location's frames, innermost first, and then NOT_FOUND. */
	VECTOR(uint32) location_frames;
	VECTOR(uint32) path; /* the frames of the stack being read */

	JsonObject mappings; /* the attributes of each, by its file's name */
	JsonObject attributes;
	OtlpAttribute attribute;
} OtlpStacks;

/* The profile's stack for an index.  The place is that of the reference. */
extern uint32 otlp_stack(OtlpStacks *s, uint64 index, Span place);

/* Likewise for a string that is a name or path. */
extern StringId otlp_name(OtlpStacks *s, uint64 index, Span place);

#endif
