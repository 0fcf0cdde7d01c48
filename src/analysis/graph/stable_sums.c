/*
 * stable_sums.c
 *		Function sums as group_by 'stable' shows them.
 */
#include "analysis/graph/stable_sums.h"

#include "analysis/graph/calltree.h"
#include "analysis/identity/builds.h"
#include "analysis/identity/origin.h"
#include "analysis/identity/stable.h"
#include "base/slices.h"

/*
 * Whether the groups are the same whatever the directories of builds are, which
 * the stacks decide.  Any two files with the same last component may become
 * one, and a group that shows its key's path would show less of it.
 */
static bool
are_settled(Profile *p, const Group *groups, uint32 count)
{
	Dict seen = {0};

	for (uint32 g = 0; g < count; g++)
	{
		Frame key = groups[g].key;
		Str file = string_at(p, key.file);

		CHECK_FOR_INTERRUPTS();
		if (groups[g].shown.file == NO_STRING &&
			str_starts_with(file, STR("/")))
			return false;
		key.file = profile_name(p, slice_after_last(file, "/"));
		if (dict_add(&seen, &key, sizeof(key)) != g)
			return false;
	}
	return true;
}

static bool
can_be_added(const TableEntry *a, const TableEntry *b)
{
	return a->shown.name == b->shown.name && !a->is_below_namesake &&
		   !b->is_below_namesake;
}

uint32
stable_groups(FunctionTable *table, uint32 *group_of, Frame *shown)
{
	Profile *p = table->strings;
	const TableEntry *entries = table->entries.items;
	Group *groups = new_array(Group, table->entries.count);
	uint32 *first_entries = new_array(uint32, table->entries.count);
	Dict keys = {0};
	uint32 count = 0;
	bool has_builds = false;
	int64 bytes = 0;

	for (uint32 i = 0; i < table->entries.count; i++)
	{
		Frame frame = entries[i].shown;
		Frame key;
		uint32 g;

		CHECK_FOR_INTERRUPTS();
		count_frame_text(&bytes, p, &frame);
		frame.in_app = guess_in_app(p, &frame);
		key = group_key(p, &frame, GROUP_BY_STABLE);
		has_builds |= locates_build(p, &frame, &key);
		g = group_of[i] = dict_add(&keys, &key, sizeof(key));
		if (g == count)
		{
			groups[count] = group_begin(key, &frame);
			first_entries[count++] = i;
		}
		else if (can_be_added(&entries[first_entries[g]], &entries[i]))
			narrow_shown(&groups[g].shown, &frame);
		else
			return 0;
	}
	if (has_builds && !are_settled(p, groups, count))
		return 0;
	for (uint32 g = 0; g < count; g++)
	{
		group_end(&groups[g]);
		shown[g] = groups[g].shown;
	}
	return count;
}
