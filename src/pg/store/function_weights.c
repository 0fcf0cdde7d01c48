/*
 * function_weights.c
 *		Reads the function sums that a store keeps.
 */
#include "pg/datum/function_table.h"

#include "analysis/identity/stable.h"
#include "pg/datum/row_set.h"

typedef struct WeightRows
{
	const FunctionTable *table;
	bool *is_snapshot; /* by metric */
	uint32 *metric_ranks;
	uint32 *order;

	/* The entries before this one are in the order of their functions. */
	uint32 first_unsorted;
} WeightRows;

static double
wide_share(int128 part, int128 whole)
{
	return part == 0 || whole == 0 ? 0 : (double) part / (double) whole;
}

/* Within a metric, this is the order of profile_top(). */
static int
compare_weights(uint32 first, uint32 second, const void *arg)
{
	const WeightRows *weights = arg;
	const TableEntry *a = &weights->table->entries.items[first];
	const TableEntry *b = &weights->table->entries.items[second];

	DECIDE_BY(COMPARE(weights->metric_ranks[a->metric],
					  weights->metric_ranks[b->metric]));
	DECIDE_BY(COMPARE(b->self, a->self));
	DECIDE_BY(COMPARE(b->total, a->total));
	if (Max(first, second) < weights->first_unsorted)
		return COMPARE(first, second);
	return table_compare_functions(weights->table, a, b);
}

/* A table begins with the entries of a stored value, which are sorted. */
static uint32
find_first_unsorted(const FunctionTable *table)
{
	const TableEntry *entries = table->entries.items;
	uint32 i = 1;

	while (i < table->entries.count &&
		   table_compare_functions(table, &entries[i - 1], &entries[i]) <= 0)
		i++;
	return i;
}

static void
put_weights(Rows *rows, uint32 n, const void *arg)
{
	const WeightRows *weights = arg;
	const TableEntry *entry = &weights->table->entries.items[weights->order[n]];
	const TableMetric *metric = &weights->table->metrics.items[entry->metric];
	bool is_snapshot = weights->is_snapshot[entry->metric];
	double divisor = is_snapshot ? (double) metric->profiles : 1;

	row_string(rows, metric->name);
	row_string(rows, metric->unit);
	row_bool(rows, metric->name == metric->default_metric);
	row_bool(rows, is_snapshot);
	row_frame(rows, &entry->shown);
	row_float8(rows, (double) entry->self / divisor, true);
	row_float8(rows, (double) entry->total / divisor, true);
	row_float8(rows, wide_share(entry->self, metric->total), true);
	row_float8(rows, wide_share(entry->total, metric->total), true);
}

/* By file, its path in any deployment; or NULL if no path changes. */
static StringId *
files_in_any_deployment(FunctionTable *table, MemoryContext of_table)
{
	StringId *files =
		new_array(StringId, table->strings->strings.keys.count + 1);
	MemoryContext caller = MemoryContextSwitchTo(of_table);
	bool differ = false;

	for (uint32 i = 0; i < table->entries.count; i++)
	{
		StringId file = table->entries.items[i].shown.file;

		CHECK_FOR_INTERRUPTS();
		if (files[file] == NO_STRING)
			files[file] = file_in_any_deployment(table->strings, file);
		differ |= files[file] != file;
	}
	MemoryContextSwitchTo(caller);
	return differ ? files : NULL;
}

/*
 * Adds the entries of a function that was deployed in several directories.  No
 * stack holds two of those, so their totals add.
 */
static const FunctionTable *
join_deployments(FunctionTable *table, MemoryContext of_table)
{
	const StringId *files = files_in_any_deployment(table, of_table);
	FunctionTable *joined;

	if (files == NULL)
		return table;
	joined = new_array(FunctionTable, 1);
	joined->strings = table->strings;
	joined->metrics = table->metrics;
	for (uint32 i = 0; i < table->entries.count; i++)
	{
		TableEntry entry = table->entries.items[i];

		CHECK_FOR_INTERRUPTS();
		entry.shown.file = files[entry.shown.file];
		table_add_entry(joined, entry);
	}
	return joined;
}

/* (sums, snapshots) */
SQL_SET_FUNCTION(profile_store_weights)
{
	MemoryContext of_table;
	FunctionTable *own = datum_table(PG_GETARG_DATUM(0), &of_table);
	const FunctionTable *table = join_deployments(own, of_table);
	WeightRows *weights = new_array(WeightRows, 1);
	const Dict *snapshots = arg_name_set(fcinfo, 1);
	uint32 count = 0;

	*weights = (WeightRows){
		table, new_array(bool, table->metrics.count), table_rank_metrics(table),
		new_array(uint32, table->entries.count), find_first_unsorted(table)};
	for (uint32 m = 0; m < table->metrics.count; m++)
		weights->is_snapshot[m] = table_wants(
			snapshots, string_at(table->strings, table->metrics.items[m].name));

	/* Negative weights may have cancelled a function's. */
	for (uint32 i = 0; i < table->entries.count; i++)
	{
		if (table->entries.items[i].self != 0 ||
			table->entries.items[i].total != 0)
			weights->order[count++] = i;
	}
	sort_ids(weights->order, count, compare_weights, weights);
	return (RowSet){table->strings, count, put_weights, weights};
}

/*
 * (sums, name, metric, file): as profile_function(), or a null if the sums
 * cannot tell.  If a stack holds two functions that match, the sum of their
 * totals would count it twice.
 */
SQL_FUNCTION(profile_store_function)
{
	FunctionTable *table = table_create();
	Str name = arg_text(fcinfo, 1);
	Str metric = arg_text(fcinfo, 2);
	Str file = arg_text(fcinfo, 3);
	TableEntry found = {0};
	int matches = 0;
	int128 all;
	Rows *rows;

	if (PG_ARGISNULL(0) || name.data == NULL || metric.data == NULL)
		PG_RETURN_NULL();
	table->only_functions = name_set(&name, 1);
	table->only_metrics = name_set(&metric, 1);
	table_add_datum(table, PG_GETARG_DATUM(0));
	for (uint32 i = 0; i < table->entries.count; i++)
	{
		const TableEntry *entry = &table->entries.items[i];

		if (entry->self != (int64) entry->self ||
			entry->total != (int64) entry->total)
			PG_RETURN_NULL();
		if (file.data == NULL ||
			str_equal(file, string_at(table->strings, entry->shown.file)))
		{
			found.self += entry->self;
			found.total += entry->total;
			found.is_below_namesake |= entry->is_below_namesake;
			matches++;
		}
	}
	if (table->metrics.count != 1 || (matches > 1 && found.is_below_namesake) ||
		found.self != (int64) found.self || found.total != (int64) found.total)
		PG_RETURN_NULL();

	all = table->metrics.items[0].total;
	rows = rows_begin(fcinfo, NULL);
	row_int8(rows, (int64) found.self);
	row_int8(rows, (int64) found.total);
	row_float8(rows, wide_share(found.self, all), true);
	row_float8(rows, wide_share(found.total, all), true);
	row_end(rows);
	return rows_end(rows);
}
