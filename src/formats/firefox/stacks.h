/*
 * firefox/stacks.h
 *		From the tables of a Firefox profile to stacks.
 *
 * Each thread has its own tables.  But newer processed profiles share the
 * string table among threads, and the newest share all tables.
 */
#ifndef PROFILE_FIREFOX_STACKS_H
#define PROFILE_FIREFOX_STACKS_H

#include "formats/firefox/location.h"
#include "formats/firefox/table.h"

/* The tables of one thread, or the shared ones.  Initialize it with zeros. */
typedef struct FirefoxTables
{
	FirefoxPart strings;
	FirefoxPart sources;
	FirefoxPart resources;
	FirefoxPart functions;
	FirefoxPart frames;
	FirefoxPart stacks;
} FirefoxTables;

/* Notes the member at the cursor if it is one of those, else returns false. */
extern bool firefox_take_table(FirefoxTables *tables, JsonCursor *c);

/* The result of reading the tables.  Initialize it with zeros. */
typedef struct FirefoxStacks
{
	VECTOR(Str) strings;
	StringId *names;			 /* by string, made as needed */
	VECTOR(uint32) source_files; /* indexes of strings */
	VECTOR(uint32) stacks;		 /* the profile's, by row */
} FirefoxStacks;

/* Reads the tables that there are.  Shared is NULL for the shared ones. */
extern void firefox_read_stacks(Profile *p, const FirefoxTables *tables,
								const Libraries *libraries,
								FirefoxStacks *shared, FirefoxStacks *result);
extern void firefox_free_stacks(FirefoxStacks *stacks);

#endif
