/*
 * packed.c
 *		Many outlines, kept in about a quarter of their memory.
 */
#include "model/packed.h"

#include "port/pg_bitutils.h"

#include "base/rounding.h"

/*
 * The unit is guessed from this many running sums of the first outline that has
 * frames.
 */
#define SUMS_FOR_UNIT 1024

Packed *
packed_create(uint32 expected_nodes, int64 multiple_of_unit)
{
	Packed *packed = palloc0(sizeof(Packed));

	packed->nodes.capacity = expected_nodes + 1;
	packed->nodes.items = raw_array(uint32, packed->nodes.capacity);
	packed->unit = multiple_of_unit;
	return packed;
}

/* Modulo 2^64.  Each of Newton's steps doubles the bits that are right. */
static uint64
inverse_of_odd(uint64 odd)
{
	uint64 inverse = 1;

	while (odd * inverse != 1)
		inverse *= 2 - odd * inverse;
	return inverse;
}

static void
fix_unit(Packed *packed, const int64 *sums, uint32 last)
{
	int64 unit = greatest_common_divisor(Max(sums[last], 0), packed->unit);

	for (uint32 i = 0; i < last; i += last / SUMS_FOR_UNIT + 1)
		unit = greatest_common_divisor(Max(sums[i], 0), unit);

	/* Then no count of units below 2^32 overflows. */
	packed->unit = unit > 0 && unit <= PG_INT32_MAX ? unit : 1;
	packed->is_unit_fixed = true;
	packed->shift = pg_rightmost_one_pos64(packed->unit);
	packed->inverse = inverse_of_odd(packed->unit >> packed->shift);
}

/* Appends an outline's nodes, and returns the first. */
static uint32 *
extend(Packed *packed, const Outline *outline, const Profile *p)
{
	uint32 *old = packed->nodes.items;
	uint32 used = packed->nodes.count;

	VECTOR_PUSH(packed->outlines) =
		(PackedOutline){used, outline->is_pruned, outline->side};
	while (packed->is_weighted.count <= p->frames.keys.count)
		VECTOR_PUSH(packed->is_weighted) = false;
	if (outline->count >= packed->nodes.capacity - used)
	{
		packed->nodes.capacity = 2 * used + outline->count + 1;
		packed->nodes.items = memcpy(raw_array(uint32, packed->nodes.capacity),
									 old, used * sizeof(uint32));
		pfree(old);
	}
	packed->nodes.count += outline->count;
	return packed->nodes.items + used;
}

static pg_noinline uint32
add_wide(Packed *packed, PackedNode node)
{
	VECTOR_PUSH(packed->wide) = node;
	return PACKED_IS_WIDE + packed->wide.count - 1;
}

void
packed_add(Packed *packed, const Outline *outline, const Profile *p)
{
	const Outline from = *outline;
	uint32 *words = extend(packed, outline, p);
	Packed fixed; /* a copy stays in registers */

	if (!packed->is_unit_fixed && from.count > 1)
		fix_unit(packed, from.before, from.count);
	fixed = *packed;
	CHECK_FOR_INTERRUPTS();
	words[ROOT] = add_wide(
		packed, (PackedNode){0, from.count, outline_total(&from, ROOT)});
	for (uint32 n = ROOT + 1; n < from.count; n++)
	{
		PackedNode node = {from.frames[n], from.ends[n] - n,
						   outline_total(&from, n)};
		uint64 units = packed_units(&fixed, node.total);

		if (unlikely(!fixed.is_weighted.items[node.frame]))
			fixed.is_weighted.items[node.frame] =
				from.is_pruned || node.total != 0;
		if (unlikely(node.frame >> PACKED_FRAME_BITS |
					 node.size >> PACKED_SIZE_BITS |
					 units >> PACKED_TOTAL_BITS))
			words[n] = add_wide(packed, node);
		else
			words[n] = (units << PACKED_SIZE_BITS | node.size)
						   << PACKED_FRAME_BITS |
					   node.frame;
	}
}

Outline
packed_outline(const Packed *packed, uint32 number)
{
	const Packed from = *packed; /* a copy stays in registers */
	PackedOutline place = from.outlines.items[number];
	PackedNode root = packed_node(&from, place.root);
	Outline to = outline_create(root.size);

	to.is_pruned = place.is_pruned;
	to.side = place.side;
	to.before = raw_array(int64, to.count + 1);
	to.before[ROOT] = 0;
	to.before[to.count] = root.total;
	CHECK_FOR_INTERRUPTS();
	for (uint32 n = to.count - 1; n > ROOT; n--)
	{
		PackedNode node = packed_node(&from, place.root + n);

		to.frames[n] = node.frame;
		to.ends[n] = n + node.size;
		to.before[n] = to.before[n + node.size] - node.total;
	}
	return to;
}
