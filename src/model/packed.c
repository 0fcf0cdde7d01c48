/*
 * packed.c
 *		Many outlines, kept in about a quarter of their memory.
 */
#include "model/packed.h"

#include "base/rounding.h"

/* The unit is guessed from so many nodes of the first outline with weight. */
#define NODES_FOR_UNIT 1024

Packed *
packed_create(uint32 expected_nodes, int64 multiple_of_unit)
{
	Packed *packed = palloc0(sizeof(Packed));

	packed->nodes.items = raw_array(uint32, expected_nodes);
	packed->nodes.capacity = expected_nodes;
	packed->unit = multiple_of_unit;
	return packed;
}

static void
guess_unit(Packed *packed, const Outline *outline)
{
	uint32 step = outline->count / NODES_FOR_UNIT + 1;

	for (uint32 n = ROOT; n < outline->count; n += step)
		packed->unit = greatest_common_divisor(
			packed->unit, Max(outline_total(outline, n), 0));
	packed->per_unit = 1 / (double) packed->unit;
}

/* Appends so many nodes, and returns the first. */
static uint32 *
extend(Packed *packed, uint32 count)
{
	uint32 *old = packed->nodes.items;
	uint32 used = packed->nodes.count;

	if (count > packed->nodes.capacity - used)
	{
		packed->nodes.capacity = 2 * used + count;
		packed->nodes.items = memcpy(raw_array(uint32, packed->nodes.capacity),
									 old, used * sizeof(uint32));
		pfree(old);
	}
	packed->nodes.count += count;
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
	const Outline from = *outline; /* a copy stays in registers */
	Packed fixed;				   /* likewise */
	uint32 *words;

	VECTOR_PUSH(packed->outlines) =
		(PackedOutline){packed->nodes.count, from.is_pruned, from.side};
	while (packed->is_weighted.count <= p->frames.keys.count)
		VECTOR_PUSH(packed->is_weighted) = false;
	if (packed->per_unit == 0 && outline_total(&from, ROOT) > 0)
		guess_unit(packed, &from);
	words = extend(packed, from.count);
	fixed = *packed;

	CHECK_FOR_INTERRUPTS();
	words[ROOT] = add_wide(
		packed, (PackedNode){0, from.count, outline_total(&from, ROOT)});
	for (uint32 n = ROOT + 1; n < from.count; n++)
	{
		PackedNode node = {from.frames[n], from.ends[n] - n,
						   outline_total(&from, n)};
		uint32 units = packed_units(&fixed, node.total, 1 << PACKED_TOTAL_BITS);

		fixed.is_weighted.items[node.frame] |=
			from.is_pruned | (node.total != 0);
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
