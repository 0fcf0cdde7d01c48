/*
 * function_table.c
 *		profile_function_sums in memory.  table_blocks.c has its stored form.
 */
#include "storage/function_table.h"

#include "model/summary.h"

/* What tells entries apart.  It is hashed as bytes, so it has no padding. */
typedef struct EntryKey
{
	StringId name;
	StringId file;
	StringId module; /* only of a function that has no file */
	int32 line;
	int32 column;
	uint32 metric;
} EntryKey;

static EntryKey
key_of(const TableEntry *entry)
{
	const Frame *f = &entry->shown;
	StringId module = f->file == NO_STRING ? f->module : NO_STRING;

	return (EntryKey){f->name, f->file,	  module,
					  f->line, f->column, entry->metric};
}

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
	EntryKey key = key_of(&entry);
	uint32 number = dict_add(&table->entry_numbers, &key, sizeof(key));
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

	/* A function shows only the columns on which all its frames agree. */
	if (known->shown.module != entry.shown.module)
		known->shown.module = NO_STRING;
	if (known->shown.in_app != entry.shown.in_app)
		known->shown.in_app = IN_APP_UNKNOWN;
}

int
table_compare_functions(const FunctionTable *table, const TableEntry *a,
						const TableEntry *b)
{
	EntryKey first = key_of(a);
	EntryKey second = key_of(b);

	DECIDE_BY(compare_strings(table->strings, first.name, second.name));
	DECIDE_BY(compare_strings(table->strings, first.file, second.file));
	DECIDE_BY(compare_strings(table->strings, first.module, second.module));
	DECIDE_BY(COMPARE(first.line, second.line));
	return COMPARE(first.column, second.column);
}
