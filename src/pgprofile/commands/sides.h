/*
 * sides.h
 *		The two groups of rows that pgprofile check compares.
 *
 * A row belongs to a side if it has all of that side's tags, and those of
 * --tag.  A row that matches both sides counts as "after", so that a canary can
 * be compared with all other hosts.  --since and --until limit both sides.
 *
 * Labels choose a side's samples within its rows.  If "after" has labels that
 * "before" lacks, a row can be on both sides: "before" then keeps the samples
 * that "after" does not take.
 */
#ifndef PGPROFILE_COMMANDS_SIDES_H
#define PGPROFILE_COMMANDS_SIDES_H

#include "pgprofile/commands/table.h"

typedef struct Side
{
	const char *label;		   /* as in "release=1.0 host=a" */
	const char *sample_labels; /* JSON, or NULL if no option has any */
	long rows;
} Side;

typedef struct Sides
{
	const Table *table;
	const Options *options;
	Side before;
	Side after;
	const char *metric; /* NULL for each row's default */
	bool has_two_units;
} Sides;

/* Whether either side has labels of its own. */
extern bool sides_differ_by_labels(const Options *options);

/*
 * Whether the sides have the same labels and the same tag "transaction".  If
 * not, they run different functions, and none was renamed to another.
 */
extern bool sides_are_same_work(const Sides *sides);

/* Sides that have their names, but no rows. */
extern Sides sides_without_rows(const Table *table, const Options *options);

/* Counts the rows.  Exits if a side of a store mixes services or kinds. */
extern Sides sides_open(const Table *table, const Options *options);

/*
 * Returns a subquery with the columns p, is_after and producer.  It sets the
 * parameters, which must be empty, and of which the first say how to compare
 * the sides.
 */
#define SIDES_METRIC "$1::pg_catalog.text"
#define SIDES_SCALE_BY "$2::pg_catalog.text"
#define SIDES_GROUP_BY "$3::pg_catalog.text"

extern char *sides_query(const Sides *sides, const char *scale_by,
						 Parameters *parameters);

/* The same without producer, and with merges where that saves fetching rows. */
extern char *sides_query_to_merge(const Sides *sides, const char *scale_by,
								  Parameters *parameters);

#endif
