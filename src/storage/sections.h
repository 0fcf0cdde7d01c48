/*
 * sections.h
 *		The parts of the encoder and the decoder, for use within storage/.
 *
 * Each kind of section has one file, with both its encoder and its decoder.
 */
#ifndef PROFILE_SECTIONS_H
#define PROFILE_SECTIONS_H

#include "model/sorted_tree.h"
#include "storage/bytes.h"
#include "storage/stored.h"

/*
 * The items of one kind, such as frames, that a profile uses, in canonical
 * order.
 */
typedef struct Ordered
{
	uint32 count;
	uint32 *ids;   /* by position */
	uint32 *ranks; /* the position, by id */
} Ordered;

typedef struct CanonicalOrder
{
	const Profile *profile;
	const Profile *lender; /* if set, frames.ids are its frames */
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

/*
 * Likewise for a profile that has borrowed its frames from a larger one, whose
 * order is known.  Where its tree says frame f, it means frames[f] of that one.
 */
extern CanonicalOrder *borrowed_order(const Profile *p, const uint32 *frames,
									  uint32 count,
									  const CanonicalOrder *lender);

/* The order of all metrics or frames, used or not. */
extern Ordered order_metrics(const Profile *p);
extern Ordered order_all_frames(const Profile *p);

/* The canonical order, given one that has at least the frames in use. */
extern CanonicalOrder *order_with_frames(const Profile *p, Ordered frames);

/* The nodes and weights in an order. */
extern SortedTree sorted_tree_in_order(const CanonicalOrder *order);

/* header.c */
extern void put_summary(StringInfo out, const CanonicalOrder *order);

/* Appends a header, and then the body, which is these sections as packed. */
extern void put_value(StringInfo out, ProfileFormat format, uint64 digest,
					  Str summary, const Section *sections, Str body);

/* Reads the sizes of the section at this offset in a value of this size. */
extern Section get_section_sizes(ByteReader *in, size_t offset, size_t size);

/* Refuses a version or a section that this library does not know. */
extern void from_newer_version(const char *what, uint64 number)
	__attribute__((noreturn, cold));

/* compress.c: appends a section, compressed if that is worth it. */
extern Section pack_section(StringInfo out, Str section, Str dictionary);

/* Likewise, for bytes of which some are frequent, but few series recur. */
extern Section pack_section_lightly(StringInfo out, Str section);

/* Decompresses a section into new memory, which the caller may pfree(). */
extern Str unpack_section(const Stored *stored, SectionKind kind);
extern Str unpack_bytes(Str packed, size_t size, Str dictionary);

/* frames.c */
extern void put_frames(StringInfo names, StringInfo frames, StringInfo details,
					   const CanonicalOrder *order);

/* Returns the profile's number for each stored frame. */
extern uint32 *get_frames(const Stored *stored, Profile *into, bool details);

/*
 * functions.c: likewise without details, and without lines and columns where a
 * name tells the function.
 */
extern uint32 *get_functions(const Stored *stored, Profile *into,
							 FunctionCache *cache);

/* stacks.c */
typedef struct StoredStacks
{
	uint32 *nodes;	/* the profile's node for each stored one, or NULL */
	uint32 *stacks; /* likewise for each stored stack */
	int64 *weights; /* a row of stacks for each metric */
} StoredStacks;

extern void put_stacks(StringInfo out, const SortedTree *tree, uint32 frames);

/* Adds the nodes, and returns the weights without adding them. */
extern StoredStacks get_stacks(const Stored *stored, Profile *into,
							   const uint32 *frames);

/* Decodes the nodes without adding them, as for stored_outline(). */
extern StoredOutline get_outline(const Stored *stored, const uint32 *frames,
								 uint32 metric);

/*
 * Likewise, into a tree with so many metrics.  The weights of metric i go to
 * its metric targets[i], or nowhere if that is NOT_FOUND.
 */
extern SortedTree get_sorted_tree(const Stored *stored, const uint32 *frames,
								  const uint32 *targets, uint32 metrics);

/*
 * steps.c: appends a value's tree and stacks, as large symbols have them.  The
 * tree is from outline_with_own_frames().
 */
extern void put_steps(StringInfo out, const Stored *stored, StoredOutline tree);

/* pieces.c: like get_outline(), for such a section. */
extern StoredOutline get_steps(const Stored *stored, const uint32 *frames);

/* A value's tree and stacks, from a section of either form. */
extern StoredOutline get_tree(const Stored *stored, const uint32 *frames);

/*
 * The same tree in pieces that stay in the processor's cache.  Each is an
 * outline of some consecutive stacks, with their callers.
 */
typedef struct Pieces Pieces;

typedef struct Piece
{
	StoredOutline tree; /* the caller frees it */
	uint32 first_stack;
	uint32 stack_count;
} Piece;

extern Pieces *pieces_open(const Stored *symbols, const uint32 *frames);

/* After the last piece, this frees what it was given, and returns false. */
extern bool pieces_next(Pieces *all, Piece *piece);

/* The whole tree with its own frames, numbered from 1. */
extern StoredOutline outline_with_own_frames(const Stored *stored);

/* stored.c: a value whose sections are not compressed yet. */
typedef struct Contents
{
	ProfileFormat format;
	uint64 digest;
	Str summary;
	Str sections[SECTION_COUNT];
} Contents;

/* Encodes a profile, with this metadata in place of its own. */
extern Contents encode_contents(const CanonicalOrder *order, Str meta);

/* Appends the whole value. */
extern void put_contents(StringInfo out, const Contents *contents);

/* Does both. */
extern void put_profile(StringInfo out, const CanonicalOrder *order, Str meta);

/*
 * Appends a value without samples, and frees the tree.  The profile has all but
 * the stacks, and its metrics are in order.  The tree's frames are positions in
 * the list, and it is pruned.
 */
extern void put_weighted(StringInfo out, const Profile *p, Ordered frames,
						 SortedTree *tree);

/* get_frames() and then get_stacks(). */
extern StoredStacks get_frames_and_stacks(const Stored *stored, Profile *into,
										  bool details);

extern void free_stacks(StoredStacks *stacks);

/* thin.c: appends a thin value, with a list of stacks from thin_list(). */
extern void thin_put(StringInfo out, const Contents *contents, Str list,
					 Str symbols_digest, Str dictionary);

/* samples.c */
extern void put_samples(StringInfo out, const CanonicalOrder *order);

/* Adds threads, samples and links, which must add up to the stacks' weights. */
extern void get_samples(const Stored *stored, Profile *into,
						StoredStacks *stacks);

#endif
