/*
 * without_libdw.c
 *		Takes the place of elf/ where its libraries are missing.
 */
#include "pgprofile/debug/elf.h"

#define REFUSAL                                                                \
	"this pgprofile reads no ELF files: it was built without libdw, "          \
	"libdeflate or "                                                           \
	"libiberty"

char *
elf_describe(const char *path, FoundFile *file)
{
	*file = (FoundFile){0};
	return pg_strdup(REFUSAL);
}

char *
elf_convert(const FoundFile *file, StringInfo value)
{
	return pg_strdup(REFUSAL);
}
