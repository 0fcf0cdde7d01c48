/*
 * sections.h
 *		Prepares a mapped file's sections for libdw.
 */
#ifndef PGPROFILE_DEBUG_ELF_SECTIONS_H
#define PGPROFILE_DEBUG_ELF_SECTIONS_H

#include "pgprofile/debug/elf/file.h"

/*
 * Decompresses the sections that we read, and hides the others from libdw,
 * which would decompress them all.  It would also ignore one that is damaged.
 */
extern void prepare_sections(const ElfFile *file);

#endif
