/*
 * pprof/locations.c
 *		Groups a profile's frames into pprof's locations, for the writer.
 */
#include "formats/pprof/locations.h"

#include "formats/pprof/schema.h"

static bool *
find_inlined_frames(const Profile *p)
{
	bool *inlined = new_array(bool, p->frames.keys.count);

	for (uint32 f = 0; f < p->frames.keys.count; f++)
	{
		StringId attributes = frame_at(p, f)->attributes;

		CHECK_FOR_INTERRUPTS();
		inlined[f] =
			attributes != NO_STRING &&
			str_equal(json_member(string_at(p, attributes), INLINED_ATTRIBUTE),
					  STR("true"));
	}
	return inlined;
}

PprofLocations
pprof_find_locations(const Profile *p, const PprofBuilds *builds)
{
	const TreeNode *nodes = p->stacks.nodes.items;
	uint32 count = p->stacks.nodes.count;
	PprofLocations found = {new_array(uint32, count), new_array(uint32, count),
							new_array(uint32, count)};
	bool *inlined = find_inlined_frames(p);
	IdMap firsts = {0};

	for (uint32 n = 1; n < count; n++)
	{
		TreeNode node = nodes[n];

		/* A location has one mapping and one address. */
		bool joins =
			inlined[node.frame] && node.parent != ROOT &&
			builds->addresses[node.frame].mapping_id == 0 &&
			builds->addresses[nodes[node.parent].frame].mapping_id == 0 &&
			frame_at(p, node.frame)->module ==
				frame_at(p, nodes[node.parent].frame)->module;
		uint32 *first = idmap_slot(
			&firsts,
			id_pair(joins ? found.firsts[node.parent] : ROOT, node.frame));

		CHECK_FOR_INTERRUPTS();
		if (*first == NOT_FOUND)
			*first = n;
		found.firsts[n] = *first;
		found.callers[n] = joins ? found.callers[node.parent] : node.parent;
	}
	pfree(inlined);
	return found;
}

uint32
pprof_location_id(PprofLocations *locations, uint32 node)
{
	uint32 *id = &locations->ids[locations->firsts[node]];

	if (*id == 0)
	{
		VECTOR_PUSH(locations->leaves) = node;
		*id = locations->leaves.count;
	}
	return *id;
}
