/*
 * function_table.c
 *		profile_function_sums in memory.  table_blocks.c has its stored form.
 */
#include "storage/function_table.h"

#include "model/function_key.h"
#include "model/summary.h"

/* What tells entries apart.  It is hashed as bytes, so it has no padding. */
typedef struct EntryKey
{
	uint32 metric;
	Frame function;
} EntryKey;

#define ENTRY_KEY_BYTES (offsetof(EntryKey, function) + FUNCTION_KEY_BYTES)

/* Only a forged value can overflow: a real one would need 2^64 profiles. */
static void
add_wide(int128 *sum, int128 more)
{
	int128 result;

	if (unlikely(__builtin_add_overflow(*sum, more, &result)))
		weight_overflow();
	*sum = result;
}

FunctionTable *
table_create(void)
{
	FunctionTable *table = new_array(FunctionTable, 1);

	table->strings = profile_create(FORMAT_MIXED, DETAIL_STACKS);
	table->default_wins = default_metric_wins;
	return table;
}

uint32
table_add_metric(FunctionTable *table, TableMetric metric)
{
	uint32 *number =
		idmap_slot(&table->metric_numbers, id_pair(metric.name, metric.unit));
	TableMetric *known;

	if (*number == NOT_FOUND)
	{
		check_limit(table->metrics.count + 1, MAX_ITEMS, "number of metrics");
		*number = table->metrics.count;
		VECTOR_PUSH(table->metrics) = metric;
		return *number;
	}
	known = &table->metrics.items[*number];
	add_wide(&known->profiles, metric.profiles);
	add_wide(&known->total, metric.total);
	if (table->default_wins(string_at(table->strings, metric.default_metric),
							string_at(table->strings, known->default_metric)))
		known->default_metric = metric.default_metric;
	return *number;
}

void
table_add_entry(FunctionTable *table, TableEntry entry)
{
	EntryKey key = {entry.metric, function_key(&entry.shown)};
	uint32 number = dict_add(&table->entry_numbers, &key, ENTRY_KEY_BYTES);
	TableEntry *known;

	if (number == table->entries.count)
	{
		check_limit(number + 1, MAX_ITEMS, "number of functions");
		VECTOR_PUSH(table->entries) = entry;
		return;
	}
	known = &table->entries.items[number];
	add_wide(&known->self, entry.self);
	add_wide(&known->total, entry.total);
	known->is_below_namesake |= entry.is_below_namesake;
	narrow_shown(&known->shown, &entry.shown);
}

int
table_compare_functions(const FunctionTable *table, const TableEntry *a,
						const TableEntry *b)
{
	return compare_function_keys(table->strings, function_key(&a->shown),
								 function_key(&b->shown));
}
