/*
 * layout.h
 *		Where a program's code is, in memory and in its file.
 */
#ifndef PGPROFILE_DEBUG_ELF_LAYOUT_H
#define PGPROFILE_DEBUG_ELF_LAYOUT_H

#include "pgprofile/debug/elf/child.h"
#include "pgprofile/debug/elf/file.h"
#include "wire/search.h"

/* From the start up to the end, which is not included. */
typedef struct AddressRange
{
	uint64 start;
	uint64 end;
} AddressRange;

typedef struct CodeSegment
{
	uint64 offset; /* in the runnable file */
	uint64 address;
	uint64 size;
} CodeSegment;

typedef struct Layout
{
	uint64 image_base; /* the address of the first loaded page */
	ARRAY_OF(CodeSegment) segments;
	ARRAY_OF(AddressRange) sections; /* those of code, by address */
} Layout;

extern Layout read_layout(const ElfFile *file);

/*
 * The section of code that has this address, or NULL.  A linker that discards a
 * function leaves its DWARF behind, at an address such as 0 or -1.
 */
extern const AddressRange *code_section_at(const Layout *layout,
										   uint64 address);

/* For qsort(), of anything that begins with an address. */
extern int compare_starts(const void *a, const void *b);

#endif
