/*
 * rename.c
 *		Rewrites the names of frames.
 */
#include "analysis/transform.h"

#include "analysis/entries.h"
#include "json/object.h"

/* A frame that gets a name of its own no longer has a stand-in for one. */
static Frame
renamed(Profile *p, Frame frame, StringId name, JsonObject *attributes)
{
	if (frame.stand_ins & (NAME_IS_ADDRESS | NAME_IS_ABSENT))
	{
		json_object_add_others(attributes, string_at(p, frame.attributes),
							   STR("function"));
		if (frame.stand_ins & NAME_IS_ADDRESS)
			json_object_add_string(attributes, STR("instruction_addr"),
								   string_at(p, frame.name));
		frame.attributes = profile_object(p, attributes);
		frame.stand_ins &= ~(NAME_IS_ADDRESS | NAME_IS_ABSENT);
	}
	frame.name = name;
	return frame;
}

static uint32 *
map_frames(Profile *p, Str (*rename)(Str name, const void *arg),
		   const void *arg)
{
	uint32 count = p->frames.keys.count;
	StringId *names = new_array(StringId, p->strings.keys.count + 1);
	uint32 *frames = new_array(uint32, count);
	JsonObject scratch = {0};

	for (uint32 i = 0; i < count; i++)
	{
		Frame frame = *frame_at(p, i);

		CHECK_FOR_INTERRUPTS();
		if (names[frame.name] == NO_STRING)
		{
			Str name = rename(string_at(p, frame.name), arg);

			names[frame.name] =
				profile_name(p, name.len > 0 ? name : ANONYMOUS);
		}
		if (names[frame.name] != frame.name)
			frame = renamed(p, frame, names[frame.name], &scratch);
		frames[i] = profile_frame(p, frame);
	}
	return frames;
}

void
rename_frames(Profile *p, Str (*rename)(Str name, const void *arg),
			  const void *arg)
{
	uint32 *frames = map_frames(p, rename, arg);
	Entries entries = entries_take(p);

	entries_move(p, entries, profile_copy_stacks(p, &p->stacks, frames));
	entries_restore(p, entries);
}
