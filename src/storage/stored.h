/*
 * stored.h
 *		The stored value: a header, then separately compressed sections.
 *
 * docs/internals/storage.md gives the bytes and the reasons.  Equal content
 * encodes to equal sections.  Nothing that is decoded is trusted, since a
 * client or a damaged page may have supplied it.
 */
#ifndef PROFILE_STORED_H
#define PROFILE_STORED_H

#include "base/memo.h"
#include "model/outline.h"
#include "model/summary.h"
#include "storage/pool.h"

#define STORED_VERSION 1

/* These numbers are stored.  A merge reads up to SECTION_STACKS. */
typedef enum SectionKind
{
	SECTION_NAMES = 0,
	SECTION_FRAMES = 1,
	SECTION_STACKS = 2,
	SECTION_FRAME_DETAILS = 3,
	SECTION_SAMPLES = 4,
	SECTION_META = 5
} SectionKind;

#define SECTION_COUNT (SECTION_META + 1)

/* An empty section is left out.  Equal sizes mean that it is not compressed. */
typedef struct Section
{
	size_t offset;
	size_t size;
	size_t unpacked_size;
} Section;

/* A value whose header has been read. */
typedef struct Stored
{
	Str bytes;	   /* the value, or a prefix that holds all that will be read */
	uint64 digest; /* of the content: all but the format and the compression */
	Summary summary;
	uint32 frames;
	uint32 nodes;  /* without the root */
	uint32 stacks; /* the nodes that have a sample or a weight */
	uint32 samples;
	uint32 threads;	   /* that have a sample */
	Str summary_bytes; /* the summary and the counts, as they are stored */
	Section sections[SECTION_COUNT];
	Str dictionary; /* for zstd; only a thin value has one */
	bool has_steps; /* in its stacks section, as large symbols do; steps.c */
} Stored;

/* Appends the stored form of a profile, without what it does not use. */
extern void stored_encode(StringInfo out, const Profile *p);

/* The size of the header, from at least the value's first 14 bytes. */
extern size_t stored_header_size(Str prefix);

/* Reads the header, which the prefix must hold, of a value of this size. */
extern Stored *stored_open(Str prefix, size_t size);

/* The length of the prefix that holds all sections up to and including this. */
extern size_t stored_size_through(const Stored *stored, SectionKind last);

/*
 * The whole profile, in canonical order: metrics by name, frames by file and
 * name, nodes depth-first, threads by id, samples by thread and time.
 */
extern Profile *stored_decode(const Stored *stored);

/*
 * A faster way to change a profile's weights.  The first function gives blank
 * frames in place of the real ones, and the second copies those from the source
 * as they are stored.  It appends nothing and returns false if a frame is no
 * longer used.
 */
extern Profile *stored_decode_blank(const Stored *stored);
extern bool stored_encode_blank(StringInfo out, const Profile *p,
								const Stored *source);

/*
 * Adds the stacks, with what a merge keeps of their frames, to a profile
 * without samples.  The weights of metric i go to its metric targets[i], or
 * nowhere if that is NOT_FOUND.  Leaves nothing else allocated.
 */
extern void stored_add_stacks(const Stored *stored, Profile *into,
							  const uint32 *targets);

/*
 * Adds the stacks to a pool.  If the pool keeps details, the list also has
 * every node as a link node.
 */
extern StackList stored_pool_stacks(const Stored *stored, Pool *pool);

/* The first metric in which a stack's weight is negative, or NOT_FOUND. */
extern uint32 stored_negative_metric(const Stored *stored);

/*
 * What a reader of many values remembers of their names, while it adds them to
 * one profile; see functions.c.  Initialize it with zeros.
 */
typedef struct FunctionCache
{
	VECTOR(uint32) known; /* KnownStrings, one after another */
	Memo by_string;		  /* places in that vector */
	Memo by_frame;

	/*
	 * 2^bits places, by a cheap hash of how a string is stored.  A guess is
	 * checked, so a collision only costs a lookup in the profile.
	 */
	uint32 *guesses;
	int bits;
} FunctionCache;

typedef struct StoredOutline
{
	Outline outline; /* without its weights */
	uint32 *stacks;	 /* the node of each stack */
	int64 *weights;	 /* by stack, or NULL */
} StoredOutline;

/*
 * Decodes the tree, and the weights of a metric unless that is NOT_FOUND.  Only
 * the frames are added to the profile, with what a merge keeps of them.  Given
 * a cache, it also drops the lines and columns of all but anonymous frames.
 */
extern StoredOutline stored_outline(const Stored *stored, Profile *into,
									uint32 metric, FunctionCache *functions);

extern void stored_outline_free(StoredOutline *stored);

/*
 * Decodes all but the frames and the tree: the metadata, threads, samples and
 * links.  The stack of each sample or link is then a position in the value's
 * StackList.  Pass that list's weights, and whether it has link nodes.
 */
extern Profile *stored_decode_rest(const Stored *stored, int64 *const *weights,
								   bool link_nodes);

/* The frames alone, with what a merge keeps of them. */
extern Profile *stored_decode_frames(const Stored *stored);

/* The frames with their details, and the metadata. */
extern Profile *stored_decode_frames_and_meta(const Stored *stored);

/* The metadata as JSON text, or NO_STR. */
extern Str stored_meta(const Stored *stored);

/*
 * Whether this text occurs anywhere in the samples section.  If not, no sample
 * has it as a string.
 */
extern bool stored_samples_spell(const Stored *stored, Str wanted);

/* A total order, in which values are equal exactly if their content is. */
extern int stored_compare(const Stored *a, const Stored *b);

#endif
