/*
 * units.c
 *		What a file's DWARF says about each address.
 */
#include "pgprofile/debug/elf/units.h"

#include <dwarf.h>

#include "pgprofile/debug/elf/sections.h"

static Dwarf *
open_dwarf(const ElfFile *file)
{
	Dwarf *dwarf;

	prepare_sections(file);
	if (has_section(file, ".debug_sup"))
		give_up("unsupported DWARF: the file has a supplement, as from dwz -5");
	dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	require_dwarf(dwarf != NULL);
	return dwarf;
}

/* libdw would look for this file itself, but would not check its build id. */
static void
attach_alternate(Dwarf *dwarf, const FoundFile *found)
{
	ElfFile file;
	char *fault;

	if (found->alt_path == NULL)
		give_up("a part of its DWARF is in a dwz file with the build id %s, "
				"which was not found",
				found->alt_id);
	if ((fault = elf_file_open(found->alt_path, true, &file)) != NULL)
		give_up("its dwz file \"%s\": %s", found->alt_path, fault);
	dwarf_setalt(dwarf, open_dwarf(&file));
}

static const char *
text_of(Dwarf_Die *die, unsigned int code)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, code, &attribute));
}

static void
lacks_split_unit(Dwarf_Die *skeleton)
{
	const char *name = text_of(skeleton, DW_AT_dwo_name);

	if (name == NULL)
		name = text_of(skeleton, DW_AT_GNU_dwo_name);
	give_up("a part of its DWARF is in \"%s\", which is missing or of another "
			"build (a .dwp file in its place needs libdw 0.191)",
			name ? name : "a .dwo file");
}

static inline void
add_step(SourceLines *all, uint32 first_step, uint64 start, Place place)
{
	if (all->steps.count == first_step ||
		!same_place(LAST(all->steps).place, place))
		PUSH(all->steps) = (Step){start, place};
}

/* Adds a step wherever the latest sequence changes its line or its scope. */
static void
add_sequence(SourceLines *all, LineProgram *lines, ScopeChanges changes)
{
	const LineRow *rows = lines->rows.items;
	Sequence sequence = {{rows[0].address, LAST(lines->rows).address},
						 all->steps.count};
	uint32 next = COUNT_STARTED(changes, rows[0].address);

	for (uint32 i = 0; i + 1 < lines->rows.count; i++)
	{
		Place place = {.line = rows[i].line,
					   .file = lines_path(lines, rows[i].file)};

		if (next < changes.count &&
			changes.items[next].start == rows[i].address)
			next++;
		place.scope = changes.items[next - 1].scope;
		add_step(all, sequence.first_step, rows[i].address, place);
		for (; next < changes.count &&
			   changes.items[next].start < rows[i + 1].address;
			 next++)
		{
			place.scope = changes.items[next].scope;

			/* A function's last row may run on over thunks that have none. */
			add_step(all, sequence.first_step, changes.items[next].start,
					 place.scope == NO_SCOPE ? (Place){NO_SCOPE} : place);
		}
	}
	sequence.step_count = all->steps.count - sequence.first_step;
	PUSH(all->sequences) = sequence;
}

static int
compare_sequences(const void *first, const void *second)
{
	const Sequence *a = first;
	const Sequence *b = second;
	int order = compare_starts(a, b);

	return order != 0 ? order : (int) a->first_step - (int) b->first_step;
}

SourceLines
read_units(const FoundFile *found, const ElfFile *file, const Layout *layout)
{
	Dwarf *dwarf = open_dwarf(file);
	LineSections sections = {section_bytes(file, ".debug_line"),
							 section_bytes(file, ".debug_line_str"),
							 section_bytes(file, ".debug_str"),
							 elf_is_big_endian(file)};
	SourceLines all = {0};
	LineProgram lines = {0};
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	Dwarf_Die split;
	uint8 type;
	int status;

	if (found->alt_id != NULL)
		attach_alternate(dwarf, found);
	while ((status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die,
									 &split)) == 0)
	{
		Dwarf_Attribute table;
		Dwarf_Word offset;
		ScopeChanges changes;

		/* Type units and dwz's partial units have no code. */
		if (type == DW_UT_type || type == DW_UT_partial)
			continue;
		require_dwarf(dwarf_tag(&die) != DW_TAG_invalid);
		if (dwarf_attr(&die, DW_AT_stmt_list, &table) == NULL)
			continue;
		require_dwarf(dwarf_formudata(&table, &offset) == 0);
		if (type == DW_UT_skeleton && split.addr == NULL)
			lacks_split_unit(&die);
		lines_begin(&lines, &sections, offset, text_of(&die, DW_AT_comp_dir));
		changes = read_scopes(type == DW_UT_skeleton ? &split : &die, &lines,
							  layout, &all.scopes);
		while (lines_next_sequence(&lines))
		{
			if (lines.rows.count > 1 &&
				code_section_at(layout, lines.rows.items[0].address))
				add_sequence(&all, &lines, changes);
		}
		free(changes.items);
	}
	require_dwarf(status == 1);
	qsort(all.sequences.items, all.sequences.count, sizeof(Sequence),
		  compare_sequences);
	return all;
}
