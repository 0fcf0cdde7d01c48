/*
 * convert.c
 *		Lays an ELF file's symbols over its DWARF, and encodes the result.
 */
#include "pgprofile/debug/elf.h"

#include "pgprofile/debug/elf/encode.h"
#include "pgprofile/debug/elf/symbols.h"
#include "pgprofile/debug/elf/units.h"

/* Goes through the addresses in ascending order. */
typedef struct Sweep
{
	Encoder *encoder;
	Symbols symbols;
	uint32 next_symbol; /* the first that may end after the address */
	uint64 address;		/* all before it is encoded */
} Sweep;

/* Encodes what is left before the end as this place, divided by symbol. */
static void
sweep_to(Sweep *sweep, uint64 end, Place place)
{
	while (sweep->address < end)
	{
		AddressRange range = {sweep->address, end};
		const char *name = NULL;

		if (sweep->next_symbol < sweep->symbols.count)
		{
			const Symbol *symbol = &sweep->symbols.items[sweep->next_symbol];

			if (symbol->range.start > range.start)
				range.end = Min(end, symbol->range.start);
			else
			{
				name = symbol->name;
				range.end = Min(end, symbol->range.end);
				sweep->next_symbol += range.end == symbol->range.end;
			}
		}
		encode_range(sweep->encoder, range, name, place);
		sweep->address = range.end;
	}
}

static ElfFile
open_or_give_up(const char *path)
{
	ElfFile file;
	char *fault = elf_file_open(path, true, &file);

	if (fault != NULL)
		give_up("%s", fault);
	return file;
}

static void
convert(const void *argument, StringInfo out)
{
	const FoundFile *found = argument;
	ElfFile file = open_or_give_up(found->path);
	ElfFile runnable =
		found->runnable_path ? open_or_give_up(found->runnable_path) : file;
	Layout layout = read_layout(&runnable);
	SourceLines lines = {0};
	Sweep sweep = {.symbols = read_symbols(&file, &layout)};

	if (found->detail == DEBUG_LINES)
		lines = read_units(found, &file, &layout);
	sweep.encoder = encoder_create(&layout, lines.scopes);
	for (uint32 s = 0; s < lines.sequences.count; s++)
	{
		const Sequence *sequence = &lines.sequences.items[s];
		const Step *steps = &lines.steps.items[sequence->first_step];

		sweep_to(&sweep, sequence->range.start, (Place){NO_SCOPE});
		for (uint32 i = 0; i < sequence->step_count; i++)
			sweep_to(&sweep,
					 i + 1 < sequence->step_count ? steps[i + 1].start
												  : sequence->range.end,
					 steps[i].place);
	}
	sweep_to(&sweep, PG_UINT64_MAX, (Place){NO_SCOPE});
	encoder_finish(sweep.encoder, found, out);
}

/*
 * Long may have passed since the file was found, and it may have been rebuilt.
 */
static bool
is_still_of_build(const char *path, const FoundFile *found)
{
	FoundFile now;
	char *fault = elf_describe(path, &now);
	bool is_same = fault == NULL &&
				   (now.id_count == 0 ? !found->has_build_id
									  : found_file_has_id(found, now.ids[0]));

	found_file_free(&now);
	free(fault);
	return is_same;
}

char *
elf_convert(const FoundFile *file, StringInfo value)
{
	if (!file->is_program || !file->has_names)
		return pg_strdup("the file names no function");
	if (file->id_count == 0)
		return pg_strdup("the debug file has no build id");
	if (!is_still_of_build(file->path, file) ||
		(file->runnable_path && !is_still_of_build(file->runnable_path, file)))
		return pg_strdup(
			"the file or its program has changed since it was found");
	return run_in_child(convert, file, value);
}
