/*
 * perf/binaries.c
 *		Gives the frames that perf could not name a build and an address.
 */
#include "formats/perf/binaries.h"

#include "base/decimal.h"
#include "base/slices.h"
#include "formats/perf/text.h"

#define BUILD_ID_COMMENT STR("# build id : ")

/* How many mappings of a path are tried for an address, latest first. */
#define MAX_MAPPINGS_TRIED 64

/* Cuts the text up to the next mark off the rest, along with the mark. */
static Str
take_until(Str *rest, const char *mark)
{
	const char *found = memmem(rest->data, rest->len, mark, strlen(mark));
	Str taken = between(rest->data, found ? found : rest->data);

	*rest =
		between(found ? found + strlen(mark) : end_of(*rest), end_of(*rest));
	return taken;
}

static StringId
read_build(PerfBinaries *b, Str text)
{
	return is_build_id(text) && consists_of(text, DIGITS "abcdef") &&
				   !consists_of(text, "0")
			   ? profile_name(b->p, text)
			   : NO_STRING;
}

void
perf_read_build_id(PerfBinaries *b, Lines *lines)
{
	Str line = lines->line;
	Word id;
	StringId path;
	uint32 *build;

	if (!str_starts_with(line, BUILD_ID_COMMENT))
		return;
	id = word_after(line.data + BUILD_ID_COMMENT.len, line);
	path = lines_name(lines, b->p,
					  between(next_word(id, line).text.data, end_of(line)));
	build = idmap_slot(&b->listed_builds, path);

	/* A path that is listed with two builds has no known one. */
	*build = *build == NOT_FOUND || *build == read_build(b, id.text)
				 ? read_build(b, id.text)
				 : NO_STRING;
}

/* perf prints these with %#x, which gives 0 no prefix. */
static bool
read_number(Str text, uint64 *value)
{
	return parse_address(text, value) || parse_hex(text, value);
}

static void
add_mapping(PerfBinaries *b, MemoryMapping mapping, uint32 pid)
{
	uint32 *latest = idmap_slot(&b->latest, mapping.module);
	PerfMapping added = {mapping, *latest};

	if (*latest != NOT_FOUND)
		added.is_mixed =
			b->mappings.items[*latest].is_mixed ||
			b->mappings.items[*latest].mapping.build != mapping.build;
	check_limit(b->mappings.count + 1, MAX_ITEMS, "number of mappings");
	*latest = b->mappings.count;
	*idmap_slot(&b->latest_in_process, id_pair(mapping.module, pid)) = *latest;
	VECTOR_PUSH(b->mappings) = added;
}

/*
 * PERF_RECORD_MMAP2 7/7: [0x5565000(0x1000) @ 0x1000 <5d1c9e>]: r-xp /srv/shop
 *
 * A device and an inode may stand in place of the build id.  PERF_RECORD_MMAP
 * has neither, and only "x" or "r" for the permissions.
 */
void
perf_read_mapping(PerfBinaries *b, Lines *lines)
{
	Str rest = lines->line;
	MemoryMapping mapping = {0};
	uint64 length;
	int64 pid;
	Str file;

	take_until(&rest, "PERF_RECORD_MMAP");
	take_until(&rest, " ");
	if (!decimal_to_int64(take_until(&rest, "/"), 0, &pid, NULL))
		return;
	take_until(&rest, "[");
	if (!read_number(take_until(&rest, "("), &mapping.start) ||
		!read_number(take_until(&rest, ") @ "), &length))
		return;
	mapping.limit = mapping.start + length;
	file = take_until(&rest, "]: ");
	if (!read_number(slice_before(file, " "), &mapping.offset) ||
		!slice_contains(take_until(&rest, " "), STR("x")) ||
		is_kernel_address(mapping.start) || rest.len == 0)
		return;
	mapping.module = lines_name(lines, b->p, rest);

	take_until(&file, "<");
	mapping.build = read_build(b, take_until(&file, ">"));
	if (mapping.build == NO_STRING &&
		idmap_find(&b->listed_builds, mapping.module) != NOT_FOUND)
		mapping.build = idmap_find(&b->listed_builds, mapping.module);
	add_mapping(b, mapping, (uint32) pid);
}

static bool
holds(const MemoryMapping *mapping, uint64 address, bool is_absolute)
{
	return mapping_contains(mapping, is_absolute ? address
												 : address - mapping->offset +
													   mapping->start);
}

/* The latest mapping of a path that holds an address, or NULL. */
static const MemoryMapping *
search_path(const PerfBinaries *b, StringId module, uint64 address,
			bool is_absolute)
{
	uint32 number = idmap_find(&b->latest, module);

	for (int i = 0; i < MAX_MAPPINGS_TRIED && number != NOT_FOUND; i++)
	{
		const PerfMapping *candidate = &b->mappings.items[number];

		if (holds(&candidate->mapping, address, is_absolute))
			return &candidate->mapping;
		number = candidate->previous;
	}
	return NULL;
}

void
perf_judge_chain(PerfBinaries *b, StringId module, uint64 address)
{
	if (!b->saw_absolute_chain && search_path(b, module, address, true) &&
		!search_path(b, module, address, false))
		b->saw_absolute_chain = true;
}

/*
 * A thread or a forked child has no events of its own, so it gets the mappings
 * of other processes, unless those disagree about the build.
 */
static const MemoryMapping *
find_mapping(const PerfBinaries *b, StringId module, PerfPlace place)
{
	const PerfMapping *all = b->mappings.items;
	uint32 own =
		idmap_find(&b->latest_in_process, id_pair(module, place.process));
	uint32 latest = idmap_find(&b->latest, module);

	if (own != NOT_FOUND &&
		holds(&all[own].mapping, place.address, place.is_absolute))
		return &all[own].mapping;
	if (latest == NOT_FOUND || all[latest].is_mixed)
		return NULL;
	return search_path(b, module, place.address, place.is_absolute);
}

uint32
perf_place_frame(PerfBinaries *b, uint32 number, PerfPlace place)
{
	Frame frame = *frame_at(b->p, number);
	const MemoryMapping *mapping = find_mapping(b, frame.module, place);
	uint64 offset = place.address;

	if (mapping == NULL || mapping->build == NO_STRING)
		return number;
	if (place.is_absolute)
		offset += mapping->offset - mapping->start;
	if (place.is_return && offset > 0)
		offset--;
	profile_name_by_build(b->p, &frame,
						  (BuildAddress){string_at(b->p, mapping->build),
										 ADDRESS_IN_FILE, offset});
	return profile_frame(b->p, frame);
}
