/*
 * packed.h
 *		Many outlines, kept in about a quarter of their memory.
 *
 * A week of one service has tens of millions of nodes, and getting memory for
 * them from the kernel takes longer than decoding them.  But nearly all nodes
 * have few samples, and few nodes below them.  Such a node fits in four bytes,
 * if its weight is counted in samples.  Any other has the place of a wide node
 * there.
 *
 * The outlines follow each other in one array, so one number identifies a node.
 */
#ifndef PROFILE_PACKED_H
#define PROFILE_PACKED_H

#include "model/outline.h"

/* The fields of a narrow node, from its lowest bit.  The last bit is 0. */
#define PACKED_FRAME_BITS 16
#define PACKED_SIZE_BITS 7
#define PACKED_TOTAL_BITS 8
#define PACKED_IS_WIDE (1U << 31)

typedef struct PackedNode
{
	uint32 frame;
	uint32 size; /* itself and the nodes below it, which follow it */
	int64 total;
} PackedNode;

/* Where an outline is, and what Outline says of it. */
typedef struct PackedOutline
{
	uint32 root;
	bool is_pruned;
	int side;
} PackedOutline;

typedef struct Packed
{
	VECTOR(PackedOutline) outlines;
	VECTOR(uint32) nodes;
	VECTOR(PackedNode) wide;
	VECTOR(bool) is_weighted; /* by frame: a stack with weight has it */

	/* What a sample seems to weigh.  A wrong guess only makes nodes wide. */
	int64 unit;
	bool is_unit_fixed;

	/*
	 * The unit is an odd number times 2^shift, and this times that number is 1.
	 */
	uint64 inverse;
	int shift;
} Packed;

/*
 * It is best if the nodes are no more than expected.  The unit will be a
 * divisor of the given weight.
 */
extern Packed *packed_create(uint32 expected_nodes, int64 multiple_of_unit);

/* Appends a copy of an outline whose frames are those of this profile. */
extern void packed_add(Packed *packed, const Outline *outline,
					   const Profile *p);

/* The outline that was added as this one, in new arrays. */
extern Outline packed_outline(const Packed *packed, uint32 number);

static inline size_t
packed_bytes(const Packed *packed)
{
	return packed->nodes.count * sizeof(uint32) +
		   packed->wide.count * sizeof(PackedNode);
}

static inline bool
packed_weighs_frame(const Packed *packed, uint32 frame)
{
	return frame < packed->is_weighted.count &&
		   packed->is_weighted.items[frame];
}

/*
 * A weight as a count of units.  If it is no such count, the result is 2^32 or
 * more.  Multiplying modulo 2^64 is several times as fast as dividing.
 */
static inline uint64
packed_units(const Packed *packed, int64 weight)
{
	uint64 product = (uint64) weight * packed->inverse;

	return product >> packed->shift | product << (-packed->shift & 63);
}

static inline PackedNode
packed_node(const Packed *packed, uint32 node)
{
	uint32 word = packed->nodes.items[node];

	if (unlikely(word >= PACKED_IS_WIDE))
		return packed->wide.items[word - PACKED_IS_WIDE];
	return (PackedNode){word % (1 << PACKED_FRAME_BITS),
						(word >> PACKED_FRAME_BITS) % (1 << PACKED_SIZE_BITS),
						(word >> (PACKED_FRAME_BITS + PACKED_SIZE_BITS)) *
							packed->unit};
}

#endif
