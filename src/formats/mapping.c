/*
 * mapping.c
 *		Turns an address in a process into one in a binary.
 *
 * A caller's address is not adjusted to lie within the call instruction here.
 * Go's runtime, pprof's converters and the eBPF profiler have done that
 * already, and "go tool pprof" takes addresses as they are.
 */
#include "formats/mapping.h"

/*
 * A profiler that converts addresses itself, as Parca's does, gives a mapping
 * that is empty, covers everything, or still has the process's range.
 */
static bool
is_converted(const MemoryMapping *mapping, uint64 address)
{
	return !mapping_contains(mapping, address) ||
		   (mapping->start == 0 && mapping->limit == PG_UINT64_MAX);
}

void
name_by_mapping(Profile *p, Frame *frame, const MemoryMapping *mapping,
				uint64 address)
{
	BuildAddress place = {string_at(p, mapping->build), ADDRESS_AS_LINKED,
						  address};

	/* The kernel's mapping does not say where in its file it begins. */
	if (!is_build_id(place.build) || frame->file != NO_STRING || address == 0 ||
		is_kernel_address(address))
	{
		profile_name_by_address(p, frame, address);
		return;
	}
	if (!is_converted(mapping, address))
	{
		place.space = ADDRESS_IN_FILE;
		place.address = address - mapping->start + mapping->offset;
	}
	profile_name_by_build(p, frame, place);
}
