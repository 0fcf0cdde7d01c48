/*
 * pprof/builds.c
 *		Makes up mappings for the frames that lack names, for the writer.
 *
 * A mapping of all memory tells pprof to take addresses as they are, which is
 * right for those that are as linked.  No mapping makes an offset in a file or
 * an image right for every binary: "go tool pprof" ignores a mapping's offset,
 * and would find wrong names.  So those frames are written by name.
 */
#include "formats/pprof/builds.h"

#include "base/slices.h"

/* No more than this of a path's end is searched for ".so". */
#define LIBRARY_SUFFIX_BYTES 32

static bool
is_shared_library(Str path)
{
	Str end = slice_from(path, path.len - Min(path.len, LIBRARY_SUFFIX_BYTES));

	return str_ends_with(end, STR(".so")) || slice_contains(end, STR(".so."));
}

static void
add_frame(PprofBuilds *builds, IdMap *ids, const Frame *frame,
		  BuildAddress place, PprofAddress *result)
{
	uint32 *id = idmap_slot(ids, id_pair(frame->module, frame->file));

	if (*id == NOT_FOUND)
	{
		VECTOR_PUSH(builds->mappings) =
			(PprofBuild){frame->module, place.build};
		*id = builds->mappings.count;
	}
	*result = (PprofAddress){*id, place.address};
}

/* Whether the reader would make the same frame of a mapping and an address. */
static bool
has_address(const Profile *p, const Frame *frame, BuildAddress *place)
{
	return frame_is_unnamed(p, frame, place) &&
		   place->space == ADDRESS_AS_LINKED && is_build_id(place->build) &&
		   place->address != 0 && !is_kernel_address(place->address) &&
		   frame->line == 0 && frame->column == 0;
}

PprofBuilds
pprof_find_builds(const Profile *p)
{
	uint32 count = p->frames.keys.count;
	PprofBuilds builds = {.addresses = new_array(PprofAddress, count)};
	IdMap ids = {0};

	/* pprof takes the first mapping for the program on its command line. */
	for (int libraries = 0; libraries <= 1; libraries++)
	{
		for (uint32 f = 0; f < count; f++)
		{
			const Frame *frame = frame_at(p, f);
			BuildAddress place;

			CHECK_FOR_INTERRUPTS();
			if (has_address(p, frame, &place) &&
				is_shared_library(string_at(p, frame->module)) == libraries)
				add_frame(&builds, &ids, frame, place, &builds.addresses[f]);
		}
	}
	return builds;
}
