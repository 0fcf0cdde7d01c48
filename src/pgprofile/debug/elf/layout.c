/*
 * layout.c
 *		Where a program's code is, in memory and in its file.
 */
#include "pgprofile/debug/elf/layout.h"

#define SMALLEST_PAGE 4096

typedef ARRAY_OF(GElf_Phdr) Segments;

static Segments
loaded_segments(const ElfFile *file)
{
	Segments loaded = {0};
	size_t count;

	if (elf_getphdrnum(file->elf, &count) != 0 || count >= PN_XNUM)
		give_up("invalid ELF file: bad program headers");
	for (size_t i = 0; i < count; i++)
	{
		GElf_Phdr segment;

		if (gelf_getphdr(file->elf, (int) i, &segment) == NULL)
			give_up("invalid ELF file: %s", elf_errmsg(-1));
		if (segment.p_type == PT_LOAD)
			PUSH(loaded) = segment;
	}
	if (loaded.count == 0)
		give_up("invalid ELF file: it has no segment to load");
	return loaded;
}

/* objcopy --only-keep-debug empties the segments, and moves them together. */
static bool
has_lost_offsets(Segments loaded)
{
	for (uint32 i = 0; i < loaded.count; i++)
	{
		const GElf_Phdr *segment = &loaded.items[i];

		if ((segment->p_flags & (PF_X | PF_W)) == PF_X &&
			segment->p_filesz != segment->p_memsz)
			return true;
	}
	return false;
}

/*
 * A linker puts each segment at the first free offset that is congruent to its
 * address.  How much of a writable segment is in the file is lost, and so is
 * the offset of any code after it.
 */
static void
restore_offsets(Segments loaded)
{
	uint64 free_offset = 0;
	bool is_known = true;

	for (uint32 i = 0; i < loaded.count; i++)
	{
		GElf_Phdr *segment = &loaded.items[i];

		if (!is_known && (segment->p_flags & PF_X))
			give_up("the debug file does not say where its code is in the "
					"program's file; give the program with it");
		segment->p_offset = free_offset + (segment->p_vaddr - free_offset) %
											  Max(segment->p_align, 1);
		segment->p_filesz = segment->p_memsz;
		free_offset = segment->p_offset + segment->p_filesz;
		is_known &= !(segment->p_flags & PF_W);
	}
}

int
compare_starts(const void *a, const void *b)
{
	uint64 first = *(const uint64 *) a;
	uint64 second = *(const uint64 *) b;

	return (first > second) - (first < second);
}

Layout
read_layout(const ElfFile *file)
{
	Segments loaded = loaded_segments(file);
	Layout layout = {loaded.items[0].p_vaddr / SMALLEST_PAGE * SMALLEST_PAGE};
	ElfSection section = {0};

	if (has_lost_offsets(loaded))
		restore_offsets(loaded);
	for (uint32 i = 0; i < loaded.count; i++)
	{
		const GElf_Phdr *segment = &loaded.items[i];

		if (segment->p_flags & PF_X)
			PUSH(layout.segments) = (CodeSegment){
				segment->p_offset, segment->p_vaddr, segment->p_filesz};
	}
	while (next_section(file, &section))
	{
		uint64 start = section.header.sh_addr;
		uint64 end = start + section.header.sh_size;

		if (section_is_code(&section) && start > 0 && end > start)
			PUSH(layout.sections) = (AddressRange){start, end};
	}
	qsort(layout.sections.items, layout.sections.count, sizeof(AddressRange),
		  compare_starts);
	return layout;
}

const AddressRange *
code_section_at(const Layout *layout, uint64 address)
{
	uint32 started = COUNT_STARTED(layout->sections, address);

	if (started == 0 || address >= layout->sections.items[started - 1].end)
		return NULL;
	return &layout->sections.items[started - 1];
}
