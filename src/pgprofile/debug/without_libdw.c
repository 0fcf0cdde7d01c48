/*
 * without_libdw.c
 *		Takes the place of elf/ where its libraries are missing.
 */
#include "pgprofile/debug/elf.h"

#include "pgprofile/debug/debuginfod.h"

#define REFUSAL                                                                \
	"this pgprofile reads no ELF files: it was built without libdw, "          \
	"libdebuginfod, libdeflate or libiberty"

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

Fetched
debuginfod_fetch(const char *id, bool (*is_abandoned)(void), StringInfo value,
				 char **fault)
{
	*fault = pg_strdup(REFUSAL);
	return FETCH_FAILED;
}
