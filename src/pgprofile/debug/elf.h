/*
 * elf.h
 *		Makes a profile_debug_file of an ELF file.
 *
 * Both functions return NULL, or else what is wrong, in new memory and without
 * the file's path.  They neither log nor exit, and any thread may call them.
 * They are defined in elf/, or in without_libdw.c if a library is missing.
 */
#ifndef PGPROFILE_DEBUG_ELF_H
#define PGPROFILE_DEBUG_ELF_H

#include "pgprofile/debug/found.h"

/*
 * Reads the file's headers and notes, which is quick.  Call found_file_free()
 * afterwards, whether it has failed or not.
 */
extern char *elf_describe(const char *path, FoundFile *file);

/*
 * Appends the value's binary form, or nothing if it fails.  The file is read in
 * a child process, so that a crash in libdw or the demangler is only an error.
 */
extern char *elf_convert(const FoundFile *file, StringInfo value);

#endif
