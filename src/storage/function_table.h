/*
 * function_table.h
 *		profile_function_sums: each function's self and total weight, by metric.
 *
 * A service's stacks keep growing, but its functions repeat, and their weights
 * add exactly.  So a store keeps these sums beside each rollup, and answers
 * questions about functions without reading a call tree.
 *
 * Adding never fails for what a profile measures: sums have 128 bits, and a
 * metric that comes in two units is two metrics here.
 *
 * The stored form is sorted by name and compressed in blocks, so that one
 * function is found without fetching the others.
 */
#ifndef PROFILE_FUNCTION_TABLE_H
#define PROFILE_FUNCTION_TABLE_H

#include "model/profile.h"
#include "storage/source.h"

#define FUNCTION_TABLE_VERSION 1

typedef struct TableMetric
{
	StringId name;
	StringId unit;

	/* These three describe a merge of the profiles that have the metric. */
	StringId default_metric;
	int128 profiles;
	int128 total;
} TableMetric;

/* One function's weights in one metric. */
typedef struct TableEntry
{
	Frame shown; /* as by profile_top() */
	uint32 metric;

	/*
	 * Whether some stack has it below another function of the same name.  The
	 * totals of namesakes can be added if none of them is.
	 */
	bool is_below_namesake;

	int128 self;
	int128 total;
} TableEntry;

/* Keep the memory context in which a table was made current while adding. */
typedef struct FunctionTable
{
	Profile *strings; /* it has nothing else */
	VECTOR(TableMetric) metrics;
	VECTOR(TableEntry) entries;
	IdMap metric_numbers;
	struct entry_index_hash *index; /* of the entries */

	/*
	 * Which of two default metrics a sum has; default_metric_wins() at first.
	 */
	bool (*default_wins)(Str a, Str b);

	/* If one of these is not NULL, it has the only names that are wanted. */
	const Dict *only_functions;
	const Dict *only_metrics;
} FunctionTable;

extern FunctionTable *table_create(void);

static inline bool
table_wants(const Dict *only, Str name)
{
	return only == NULL || dict_find(only, name.data, name.len) != NOT_FOUND;
}

/* Adds to the metric of this name and unit, and returns its number. */
extern uint32 table_add_metric(FunctionTable *table, TableMetric metric);

/* Makes room for about so many entries, in a table that has none yet. */
extern void table_reserve(FunctionTable *table, uint32 entries);

/* Adds to the entry of this function and metric. */
extern void table_add_entry(FunctionTable *table, TableEntry entry);

/* By metric, its position in the order of their names and units. */
extern uint32 *table_rank_metrics(const FunctionTable *table);

/* Orders entries by their functions, as the ranks of profile_top() do. */
extern int table_compare_functions(const FunctionTable *table,
								   const TableEntry *a, const TableEntry *b);

/* Appends the stored form, which does not depend on the order of adding. */
extern void table_encode(StringInfo out, const FunctionTable *table);

/* Adds what is wanted of a stored value.  It trusts none of its bytes. */
extern void table_add_stored(FunctionTable *table, ValueSource source);

/* Checks a value from outside, and appends it as the encoder would. */
extern void table_receive(StringInfo out, Str bytes);

#endif
