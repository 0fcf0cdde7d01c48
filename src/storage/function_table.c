/*
 * function_table.c
 *		profile_function_sums in memory.  table_blocks.c has its stored form.
 */
#include "storage/function_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/function_key.h"
#include "model/summary.h"

/* The index has no copy of the keys, which would double its memory. */
typedef struct EntrySlot
{
	uint32 hash;
	uint32 number : 30;
	uint32 status : 2;
} EntrySlot;

static inline uint32
hash_entry(const FunctionTable *table, uint32 number)
{
	const TableEntry *entry = &table->entries.items[number];
	Frame key = function_key(&entry->shown);

	return (uint32) XXH3_64bits_withSeed(&key, FUNCTION_KEY_BYTES,
										 intern_seed() + entry->metric);
}

static inline bool
is_same_entry(const FunctionTable *table, uint32 first, uint32 second)
{
	const TableEntry *a = &table->entries.items[first];
	const TableEntry *b = &table->entries.items[second];
	Frame keys[] = {function_key(&a->shown), function_key(&b->shown)};

	return a->metric == b->metric &&
		   memcmp(&keys[0], &keys[1], FUNCTION_KEY_BYTES) == 0;
}

#define SH_PREFIX entry_index
#define SH_ELEMENT_TYPE EntrySlot
#define SH_KEY_TYPE uint32
#define SH_KEY number
#define SH_HASH_KEY(index, key) hash_entry((index)->private_data, key)
#define SH_EQUAL(index, a, b) is_same_entry((index)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(index, slot) (slot)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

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
table_reserve(FunctionTable *table, uint32 entries)
{
	if (table->index != NULL)
		return;
	table->entries.capacity = entries + 1;
	table->entries.items = raw_array(TableEntry, entries + 1);

	/* In a table that is half full, most keys are found at the first probe. */
	table->index = entry_index_create(CurrentMemoryContext, 2 * entries, table);
}

/* The entry is appended first, to serve as the key. */
void
table_add_entry(FunctionTable *table, TableEntry entry)
{
	uint32 number = table->entries.count;
	TableEntry *known;
	bool found;

	table_reserve(table, 1);
	VECTOR_PUSH(table->entries) = entry;
	number = entry_index_insert(table->index, number, &found)->number;
	if (!found)
	{
		check_limit(number + 1, MAX_ITEMS, "number of functions");
		return;
	}
	table->entries.count--;
	known = &table->entries.items[number];
	add_wide(&known->self, entry.self);
	add_wide(&known->total, entry.total);
	known->is_below_namesake |= entry.is_below_namesake;
	narrow_shown(&known->shown, &entry.shown);
}

static int
compare_metrics(uint32 a, uint32 b, const void *arg)
{
	const FunctionTable *table = arg;
	const TableMetric *metrics = table->metrics.items;

	DECIDE_BY(
		compare_strings(table->strings, metrics[a].name, metrics[b].name));
	return compare_strings(table->strings, metrics[a].unit, metrics[b].unit);
}

uint32 *
table_rank_metrics(const FunctionTable *table)
{
	uint32 *order = sorted_ids(table->metrics.count, compare_metrics, table);
	uint32 *ranks = new_array(uint32, table->metrics.count);

	for (uint32 i = 0; i < table->metrics.count; i++)
		ranks[order[i]] = i;
	return ranks;
}

int
table_compare_functions(const FunctionTable *table, const TableEntry *a,
						const TableEntry *b)
{
	return compare_function_keys(table->strings, function_key(&a->shown),
								 function_key(&b->shown));
}
