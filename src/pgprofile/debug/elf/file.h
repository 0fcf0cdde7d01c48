/*
 * file.h
 *		An open ELF file, and its sections.
 */
#ifndef PGPROFILE_DEBUG_ELF_FILE_H
#define PGPROFILE_DEBUG_ELF_FILE_H

#include "pgprofile/debug/found.h"

#include <gelf.h>

typedef struct ElfFile
{
	int fd;
	off_t size;
	Elf *elf;
	GElf_Ehdr header;
	size_t section_names; /* the index of their string table */
} ElfFile;

/*
 * Opens a file, and checks that all its sections are there.  Returns NULL, or
 * what is wrong in new memory.  Close the file in either case.
 *
 * A mapped file is faster to read whole, but kills the process with SIGBUS if
 * it is truncated meanwhile.  Changes to it stay in memory.
 */
extern char *elf_file_open(const char *path, bool mapped, ElfFile *file);
extern void elf_file_close(ElfFile *file);

static inline bool
elf_is_big_endian(const ElfFile *file)
{
	return file->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

/* A loop over sections starts with this zeroed. */
typedef struct ElfSection
{
	Elf_Scn *scn;
	GElf_Shdr header;
	const char *name;
} ElfSection;

extern bool next_section(const ElfFile *file, ElfSection *section);

/* Whether the section has this name, or that of its .zdebug form. */
extern bool section_is(const ElfSection *section, const char *name);

static inline bool
section_has_bytes(const ElfSection *section)
{
	return section->header.sh_type != SHT_NOBITS && section->header.sh_size > 0;
}

static inline bool
section_is_code(const ElfSection *section)
{
	return section->header.sh_flags & SHF_EXECINSTR;
}

/* Whether there is such a section, with bytes. */
extern bool has_section(const ElfFile *file, const char *name);

/* Its bytes, or NO_STR if it is absent or is still compressed. */
extern Str section_bytes(const ElfFile *file, const char *name);

/* The entries of .symtab, or else of .dynsym. */
typedef struct SymbolTable
{
	Elf_Data *data; /* NULL if there is neither */
	size_t names;	/* the index of their string table */
	bool is_dynamic;
	int next;
} SymbolTable;

extern SymbolTable symbol_table(const ElfFile *file);

/* Reads the next function that the file defines. */
extern bool next_function(SymbolTable *table, GElf_Sym *symbol);

#endif
