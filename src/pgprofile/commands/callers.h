/*
 * callers.h
 *		From where a function that got slower is called.
 *
 * This comes from the diff of the two sides, because its boxes have the names
 * that profile_changes() gives.  Grouped as 'stable', those need not be the
 * names of any frame.
 */
#ifndef PGPROFILE_COMMANDS_CALLERS_H
#define PGPROFILE_COMMANDS_CALLERS_H

#include "pgprofile/commands/sides.h"

/* As profile_changes() shows it.  What is unknown is empty. */
typedef struct Function
{
	const char *name;
	const char *file;
	const char *module;
} Function;

/*
 * Merges each side, and returns the boxes of their diff.  If that fails it logs
 * why, and there are no boxes.
 */
extern PGresult *fetch_diff(const Sides *sides);

/* Prints the few chains of callers that have most of the function's rise. */
extern void print_callers(const PGresult *diff, const Function *function);

#endif
