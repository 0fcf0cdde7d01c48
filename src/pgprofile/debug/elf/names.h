/*
 * names.h
 *		Numbers the distinct names and paths of a value, in order of first use.
 */
#ifndef PGPROFILE_DEBUG_ELF_NAMES_H
#define PGPROFILE_DEBUG_ELF_NAMES_H

#include "pgprofile/debug/elf/child.h"
#include "wire/str.h"

typedef struct Names
{
	ARRAY_OF(Str) texts; /* valid UTF-8, and within MAX_NAME_BYTES */
	struct pointers_hash *by_pointer;
	struct texts_hash *by_text;
	StringInfoData scratch;
} Names;

extern Names names_create(void);

/*
 * The number of a function's name, from 1.  C++ and Rust are demangled as by
 * perf: without parameters, and without Rust's hashes.  The result is cached by
 * the pointer, so the string must not change.
 */
extern uint32 function_number(Names *names, const char *symbol);

/* Likewise for a path, which is 0 for NULL. */
extern uint32 path_number(Names *names, const char *path);

#endif
