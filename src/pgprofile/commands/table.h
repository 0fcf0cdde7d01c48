/*
 * table.h
 *		The table that holds the profiles, and what its columns are for.
 *
 * It may be the user's own, or the view "profiles" of a store.  A tag lives in
 * the column of its name and in "tags", and must find at least one of them.
 */
#ifndef PGPROFILE_COMMANDS_TABLE_H
#define PGPROFILE_COMMANDS_TABLE_H

#include "pgprofile/commands/client.h"

typedef struct Column
{
	const char *name;
	const char *quoted;
	Oid type; /* of a domain, its base type */
	bool is_string;
	bool is_json;
	bool is_generated;
} Column;

typedef struct Table
{
	Database *db;
	const char *name;  /* quoted */
	const char *store; /* the name of its store, or NULL */
	Column *columns;
	int column_count;

	const Column *profile;
	const Column *source; /* NULL if there is none */
	const Column *tags;	  /* likewise */
	const Column *at;	  /* likewise */
} Table;

/* To write, a missing table is created, and generated columns are left out. */
typedef enum Purpose
{
	FOR_READING,
	FOR_WRITING,
} Purpose;

/* Exits unless there is such a store.  To write, a missing one is created. */
extern void require_store(Database *db, const char *name, Purpose purpose);

/* The table or store that the options name.  Exits if it is unsuitable. */
extern Table *table_open(Database *db, const Options *options, Purpose purpose);

/*
 * A tag's own column, or NULL if it has only "tags".  Exits if it has neither.
 */
extern const Column *table_tag_column(const Table *table, const char *key);

#endif
