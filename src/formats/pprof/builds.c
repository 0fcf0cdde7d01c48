/*
 * pprof/builds.c
 *		Makes up mappings for the frames that lack names, for the writer.
 *
 * Offsets in a file are written as if each build had been loaded at an address
 * of its own.  Other addresses get a mapping of all memory, which tells pprof
 * to take them as they are.  For an offset in an image that is right if the
 * binary is position-independent, and a line keeps what pprof cannot express.
 */
#include "formats/pprof/builds.h"

#include "base/slices.h"

/* The distance between the made-up load addresses, and how many fit. */
#define BUILD_SPACING (UINT64CONST(1) << 40)
#define MAX_BUILDS (PG_INT64_MAX / BUILD_SPACING - 1)

/* No more than this of a path's end is searched for ".so". */
#define LIBRARY_SUFFIX_BYTES 32

static bool
is_shared_library(Str path)
{
	Str end = slice_from(path, path.len - Min(path.len, LIBRARY_SUFFIX_BYTES));

	return str_ends_with(end, STR(".so")) || slice_contains(end, STR(".so."));
}

/* Widens a mapping to hold an offset in its file, and returns the address. */
static uint64
map_offset(Mapping *mapping, uint32 id, uint64 offset)
{
	uint64 address = id * BUILD_SPACING + offset;

	/* pprof may take a mapping from offset 0 for a kernel's, so stay tight. */
	if (mapping->limit == 0 || address < mapping->start)
	{
		mapping->start = address;
		mapping->offset = offset;
	}
	mapping->limit = Max(mapping->limit, address + 1);
	return address;
}

static void
add_frame(PprofBuilds *builds, IdMap *ids, const Frame *frame,
		  BuildAddress place, PprofAddress *result)
{
	uint32 *id = idmap_slot(ids, id_pair(frame->module, frame->file));
	Mapping *mapping;

	if (*id == NOT_FOUND)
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
		result->address = map_offset(mapping, *id, place.address);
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
		for (uint32 f = 0; f < count && builds.mappings.count < MAX_BUILDS; f++)
		{
			const Frame *frame = frame_at(p, f);
			BuildAddress place;

			CHECK_FOR_INTERRUPTS();
			if (frame_is_unnamed(p, frame, &place) &&
				is_build_id(place.build) && place.address < BUILD_SPACING &&
				is_shared_library(string_at(p, frame->module)) == libraries)
				add_frame(&builds, &ids, frame, place, &builds.addresses[f]);
		}
	}
	return builds;
}
