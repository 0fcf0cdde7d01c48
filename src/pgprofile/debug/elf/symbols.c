/*
 * symbols.c
 *		The functions of a symbol table.
 */
#include "pgprofile/debug/elf/symbols.h"

static bool
has_size(const Symbol *symbol)
{
	return symbol->range.end > symbol->range.start;
}

/*
 * By address, and then in perf's order of preference, so that our frames merge
 * with those that it has named.
 */
static int
compare_symbols(const void *first, const void *second)
{
	const Symbol *a = first;
	const Symbol *b = second;
	int order = compare_starts(a, b);

	if (order == 0)
		order = has_size(b) - has_size(a);
	if (order == 0)
		order = (a->binding == STB_WEAK) - (b->binding == STB_WEAK);
	if (order == 0)
		order = (b->binding == STB_GLOBAL) - (a->binding == STB_GLOBAL);
	if (order == 0)
		order = (int) strspn(a->name, "_") - (int) strspn(b->name, "_");
	if (order == 0)
		order = (int) strlen(b->name) - (int) strlen(a->name);
	return order != 0 ? order : a->position - b->position;
}

static Symbols
list_symbols(const ElfFile *file, const Layout *layout)
{
	SymbolTable table = symbol_table(file);
	Symbols all = {0};
	GElf_Sym entry;

	while (next_function(&table, &entry))
	{
		const char *name = elf_strptr(file->elf, table.names, entry.st_name);

		/* On 32-bit Arm, the lowest bit says that the code is Thumb. */
		uint64 start = entry.st_value &
					   ~(uint64) (file->header.e_machine == EM_ARM ? 1 : 0);

		if (name == NULL)
			give_up("invalid symbol table: %s", elf_errmsg(-1));

		/* What follows an export without a size may be any other function. */
		if (name[0] != '\0' && code_section_at(layout, start) &&
			(entry.st_size > 0 || !table.is_dynamic))
			PUSH(all) = (Symbol){{start, start + entry.st_size},
								 name,
								 GELF_ST_BIND(entry.st_info),
								 table.next};
	}
	qsort(all.items, all.count, sizeof(Symbol), compare_symbols);
	return all;
}

/* A symbol without a size reaches to the next one, or to its section's end. */
Symbols
read_symbols(const ElfFile *file, const Layout *layout)
{
	Symbols all = list_symbols(file, layout);
	Symbols kept = {0};
	uint64 sized_end = 0;

	for (uint32 i = 0; i < all.count; i++)
	{
		Symbol symbol = all.items[i];
		uint64 start = symbol.range.start;

		if (kept.count > 0 && start == LAST(kept).range.start)
			continue;
		if (has_size(&symbol))
			sized_end = symbol.range.end;
		else if (start < sized_end)
			continue;
		else
			symbol.range.end = code_section_at(layout, start)->end;
		if (kept.count > 0)
			LAST(kept).range.end = Min(LAST(kept).range.end, start);
		PUSH(kept) = symbol;
	}
	return kept;
}
