/*
 * table.h
 *		The table that profiles are stored in.
 *
 * It may be the user's own.  The profile goes into its column of that type, and
 * where it came from into "source", if there is one.  A tag goes into the
 * column of its name and into "tags", and must find at least one of them.
 */
#ifndef PROFILE_CLI_TABLE_H
#define PROFILE_CLI_TABLE_H

#include "cli/database.h"

typedef struct Table
{
	Database *db;
	const char *name; /* quoted */
	const char *insert;
	Parameters parameters;
	int source_parameter; /* 0 if there is none */
} Table;

typedef enum Outcome
{
	OUTCOME_STORED,
	OUTCOME_NO_PROFILE, /* an envelope of other items */
	OUTCOME_FAILED,
} Outcome;

/*
 * Finds or creates the table, and exits unless rows with these tags may be
 * inserted.  A NULL format is detected by content.
 */
extern Table *table_open(Database *db, const Options *options,
						 const char *format);

/* Commits one document as a row, or logs under its source why not. */
extern Outcome table_store(Table *table, const char *source, const char *bytes,
						   int length);

#endif
