/*
 * symbols.h
 *		The functions of a symbol table.
 */
#ifndef PGPROFILE_DEBUG_ELF_SYMBOLS_H
#define PGPROFILE_DEBUG_ELF_SYMBOLS_H

#include "pgprofile/debug/elf/layout.h"

typedef struct Symbol
{
	AddressRange range;
	const char *name; /* mangled */
	int binding;
	int position; /* in the table */
} Symbol;

typedef ARRAY_OF(Symbol) Symbols;

/*
 * By address, without overlaps.  Of several names, each has the one perf shows.
 */
extern Symbols read_symbols(const ElfFile *file, const Layout *layout);

#endif
