/*
 * callers.h
 *		Finds the callers of a function that got slower.
 *
 * They are read from the diff of the two sides, because its boxes have the same
 * names as the rows of profile_changes().  With the grouping 'stable', those
 * names can differ from the names of the frames.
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
extern PGresult *fetch_diff(const Sides *sides, const char *scale_by);

#define CHAINS_SHOWN 3

/* The few call chains that account for most of a function's rise. */
typedef struct Callers
{
	int count;
	const char *chains[CHAINS_SHOWN]; /* "a < b < c"; empty at a stack's root */
	double shares[CHAINS_SHOWN];	  /* of the rise */
} Callers;

extern Callers find_callers(const PGresult *diff, const Function *function);

#endif
