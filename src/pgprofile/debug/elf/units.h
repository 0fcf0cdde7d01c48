/*
 * units.h
 *		What a file's DWARF says about each address.
 */
#ifndef PGPROFILE_DEBUG_ELF_UNITS_H
#define PGPROFILE_DEBUG_ELF_UNITS_H

#include "pgprofile/debug/elf/scopes.h"

/* The code from this address up to the next step's. */
typedef struct Step
{
	uint64 start;
	Place place;
} Step;

/* Contiguous code of one unit.  Its steps are adjacent, and there is one at
 * least. */
typedef struct Sequence
{
	AddressRange range;
	uint32 first_step;
	uint32 step_count;
} Sequence;

typedef struct SourceLines
{
	Scopes scopes;
	ARRAY_OF(Step) steps;

	/*
	 * By address, and then by unit.  They overlap where the linker has kept one
	 * copy of a function that several units have.
	 */
	ARRAY_OF(Sequence) sequences;
} SourceLines;

extern SourceLines read_units(const FoundFile *found, const ElfFile *file,
							  const Layout *layout);

#endif
