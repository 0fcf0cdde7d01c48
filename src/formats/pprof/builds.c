/*
 * pprof/builds.c
 *		Makes up mappings for the frames that lack names, for the writer.
 *
 * Offsets in a file are written as if all of the file were mapped at address 0.
 * No other address would do, since "go tool pprof" takes any other for the
 * start of the code's segment, which a frame does not record.
 *
 * Other addresses get a mapping of all memory, which tells pprof to take them
 * as they are.  For an offset in an image that is right if the binary is
 * position-independent, and a line keeps what pprof cannot express.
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
	Mapping *mapping;

	/* A new slot holds NOT_FOUND. */
	if (*id - 1 >= builds->mappings.count)
	{
		VECTOR_PUSH(builds->mappings) =
			(PprofBuild){{.module = frame->module}, place.build};
		*id = builds->mappings.count;
	}
	mapping = &builds->mappings.items[*id - 1].mapping;
	*result =
		(PprofAddress){*id, place.address,
					   place.space == ADDRESS_IN_IMAGE || place.address == 0 ||
						   frame->line > 0 || frame->column > 0};
	if (place.space == ADDRESS_IN_FILE)
		mapping->limit = Max(mapping->limit, place.address + 1);
	else
		mapping->limit = PG_UINT64_MAX;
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
			if (frame_is_unnamed(p, frame, &place) &&
				is_build_id(place.build) && !is_kernel_address(place.address) &&
				is_shared_library(string_at(p, frame->module)) == libraries)
				add_frame(&builds, &ids, frame, place, &builds.addresses[f]);
		}
	}
	return builds;
}
