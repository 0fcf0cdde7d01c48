/*
 * scopes.h
 *		The functions and inlined calls of a compilation unit.
 */
#ifndef PGPROFILE_DEBUG_ELF_SCOPES_H
#define PGPROFILE_DEBUG_ELF_SCOPES_H

#include <elfutils/libdw.h>

#include "pgprofile/debug/elf/layout.h"
#include "pgprofile/debug/elf/lines.h"

/* Scopes are numbered from 1. */
#define NO_SCOPE 0

/* A line of source, and the scope whose code it is. */
typedef struct Place
{
	uint32 scope;
	uint32 line;	  /* 0 if unknown */
	const char *file; /* NULL if unknown */
} Place;

static inline bool
same_place(Place a, Place b)
{
	return a.scope == b.scope && a.line == b.line && a.file == b.file;
}

/* A function, or a call that was inlined into another scope. */
typedef struct Scope
{
	const char *name; /* mangled; NULL only for a function */
	Place call;
} Scope;

typedef ARRAY_OF(Scope) Scopes;

/* The innermost scope from this address up to the next change. */
typedef struct ScopeChange
{
	uint64 start;
	uint32 scope;
} ScopeChange;

typedef ARRAY_OF(ScopeChange) ScopeChanges;

/*
 * Appends a unit's scopes, and returns where each is the innermost, by address.
 * The first change is at address 0.  The caller frees the changes.
 */
extern ScopeChanges read_scopes(Dwarf_Die *unit, LineProgram *lines,
								const Layout *layout, Scopes *scopes);

/* Gives up with libdw's latest error, unless the condition holds. */
extern void require_dwarf(bool valid);

#endif
