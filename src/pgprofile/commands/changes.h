/*
 * changes.h
 *		The result of profile_changes() for two sides, under one scale.
 *
 * Every size is a fraction of the whole profile before, so that one threshold
 * serves any metric and scale.
 */
#ifndef PGPROFILE_COMMANDS_CHANGES_H
#define PGPROFILE_COMMANDS_CHANGES_H

#include "pgprofile/commands/callers.h"

typedef struct Change
{
	Function function;
	const char *renamed_from; /* empty if it was not renamed */
	const char *verdict;	  /* empty if there is none */
	const char *scale_by;
	bool is_cause;
	bool is_whole; /* the row "all" */
	double before;
	double after;
	double delta;
	double low; /* the 95% interval of delta */
	double high;
	double detectable;
	double q_value;
	Callers callers; /* filled in for a regression */
} Change;

typedef struct Changes
{
	Change *items;	   /* causes first */
	int count;		   /* 0 if there were too few profiles to test */
	Change *whole;	   /* NULL where sizes are shares */
	long producers[2]; /* before and after; 0 if rows count as independent */
} Changes;

/* If the query fails, this logs why and returns false. */
extern bool fetch_changes(const Sides *sides, const char *scale_by,
						  Changes *changes);

static inline bool
is_slower(const Change *change)
{
	return strcmp(change->verdict, "slower") == 0 ||
		   strcmp(change->verdict, "added") == 0;
}

#endif
