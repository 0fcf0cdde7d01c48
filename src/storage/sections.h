/*
 * sections.h
 *		The parts of the encoder and the decoder, for use within storage/.
 *
 * Each kind of section has a file with both its halves.
 */
#ifndef PROFILE_SECTIONS_H
#define PROFILE_SECTIONS_H

#include "storage/bytes.h"
#include "storage/stored.h"

/* The things of one kind that a profile uses, in canonical order. */
typedef struct Ordered
{
	uint32 count;
	uint32 *ids;   /* by position */
	uint32 *ranks; /* the position, by id */
} Ordered;

typedef struct CanonicalOrder
{
	const Profile *profile;
	Ordered metrics;
	Ordered frames;
	Ordered nodes;	 /* the root is first */
	Ordered stacks;	 /* the nodes that have a sample or a weight */
	Ordered threads; /* NO_THREAD is first */
	uint32 sampled_threads;
	uint32 *samples;
	uint32 *links;
} CanonicalOrder;

/* order.c */
extern CanonicalOrder *canonical_order(const Profile *p);

/* header.c: packs the sections, and appends the header and them. */
extern void put_value(StringInfo out, const CanonicalOrder *order,
					  const StringInfoData *sections);

/* compress.c: appends a section, compressed if that is worth it. */
extern void pack_section(StringInfo out, Str section);

/* Unpacks a section into new memory, for pfree(). */
extern Str unpack_section(const Stored *stored, SectionKind kind);

/* frames.c */
extern void put_frames(StringInfo names, StringInfo frames, StringInfo details,
					   const CanonicalOrder *order);

/* Returns the profile's number for each stored frame. */
extern uint32 *get_frames(const Stored *stored, Profile *into, bool details);

/* stacks.c */
typedef struct StoredStacks
{
	uint32 *nodes;	/* the profile's node for each stored one */
	uint32 *stacks; /* likewise for each stored stack */
	int64 *weights; /* a row of stacks for each metric */
} StoredStacks;

extern void put_stacks(StringInfo out, const CanonicalOrder *order);

/* Adds the nodes, and returns the weights without adding them. */
extern StoredStacks get_stacks(const Stored *stored, Profile *into,
							   const uint32 *frames);

/* samples.c */
extern void put_samples(StringInfo out, const CanonicalOrder *order);

/* Adds threads, samples and links, using up the weights of the stacks. */
extern void get_samples(const Stored *stored, Profile *into,
						StoredStacks *stacks);

#endif
