/*
 * sum_functions.c
 *		Adds a profile's top lists to a table of function sums.
 */
#include "analysis/graph/sum_functions.h"

#include <math.h>

#include "analysis/graph/top.h"
#include "analysis/merge/merge.h"
#include "base/scratch.h"
#include "storage/thin_sum.h"

/* Past this many nodes, stacks evidently do not repeat enough to be merged. */
#define MAX_MERGED_NODES 100000

struct RowAdder
{
	FunctionTable *table;
	MemoryContext context;
	Pool *pool; /* made for the first row that is merged */

	/* The rows that are not in the table yet, if merge is not NULL. */
	Merge *merge;
	MemoryContext of_merge;
	Str measures;
	double load; /* at least each of the merge's sums */
};

static uint32
add_metric(FunctionTable *table, const Summary *summary, uint32 metric)
{
	Profile *p = table->strings;
	const MetricTotal *metrics = summary->metrics;

	return table_add_metric(
		table,
		(TableMetric){profile_name(p, metrics[metric].name),
					  profile_name(p, metrics[metric].unit),
					  profile_name(p, metrics[summary->default_metric].name),
					  summary->extent.profiles, metrics[metric].total});
}

/* Many functions have the same file and module. */
static StringId
copy_name(Profile *into, const Profile *from, StringId *copies, StringId id)
{
	if (copies[id] == NO_STRING)
		copies[id] = profile_name(into, string_at(from, id));
	return copies[id];
}

static void
add_tallies(FunctionTable *table, uint32 metric, const Tallies *tallies)
{
	const Profile *from = tallies->tree->profile;
	Profile *p = table->strings;
	StringId *copies = new_array(StringId, from->strings.keys.count + 1);

	/* Most profiles have a second metric, with the same functions. */
	if (table->only_functions == NULL)
	{
		dict_reserve(&p->strings, from->strings.keys.count);
		table_reserve(table, 2 * tallies->list.count);
	}
	for (uint32 i = 0; i < tallies->list.count; i++)
	{
		const Tally *tally = &tallies->list.items[i];
		Frame shown = tallies->tree->groups.items[tally->group].shown;

		CHECK_FOR_INTERRUPTS();
		if (!table_wants(table->only_functions, string_at(from, shown.name)))
			continue;
		shown.name = copy_name(p, from, copies, shown.name);
		shown.file = copy_name(p, from, copies, shown.file);
		shown.module = copy_name(p, from, copies, shown.module);
		table_add_entry(table,
						(TableEntry){shown, metric, tally->is_below_namesake,
									 tally->self.side[SIDE_A],
									 tally->total.side[SIDE_A]});
	}
	pfree(copies);
}

void
table_add_value(FunctionTable *table, const Value *value)
{
	for (uint32 m = 0; m < value->summary.metric_count; m++)
	{
		MemoryContext caller;
		MemoryContext scratch;
		const Tallies *tallies;

		if (!table_wants(table->only_metrics, value->summary.metrics[m].name))
			continue;
		caller = begin_scratch("profile function sums");
		tallies = top_functions_for_sums(
			calltree_of_forest(forest_of_value(value, m), GROUP_BY_FUNCTION));
		scratch = MemoryContextSwitchTo(caller);
		add_tallies(table, add_metric(table, &value->summary, m), tallies);
		MemoryContextDelete(scratch);
	}
}

RowAdder *
adder_create(FunctionTable *table)
{
	RowAdder *adder = new_array(RowAdder, 1);

	*adder = (RowAdder){table, CurrentMemoryContext};
	return adder;
}

static void
add_in_context(const RowAdder *adder, const Value *value)
{
	MemoryContext caller = MemoryContextSwitchTo(adder->context);

	table_add_value(adder->table, value);
	MemoryContextSwitchTo(caller);
}

void
adder_flush(RowAdder *adder)
{
	if (adder->merge == NULL)
		return;
	add_in_context(adder, merge_result(adder->merge, adder->pool));
	MemoryContextDelete(adder->of_merge);
	adder->merge = NULL;
}

static double
load_of(const Summary *summary, const StackList *stacks)
{
	double load =
		(double) summary->extent.duration + (double) summary->extent.profiles;

	for (uint32 m = 0; m < summary->metric_count; m++)
	{
		for (uint32 i = 0; i < stacks->count; i++)
			load += fabs((double) stacks->weights[m][i]);
	}
	return load;
}

static void
merge_row(RowAdder *adder, const Value *value)
{
	StackList stacks = value_stacks(value, adder->pool);
	double load = load_of(&value->summary, &stacks);
	StringInfo measures = makeStringInfo();

	put_measures(measures, &value->summary);
	if (adder->merge && (!str_equal(str_of_buffer(measures), adder->measures) ||
						 adder->load + load > (double) (PG_INT64_MAX / 2)))
		adder_flush(adder);
	if (adder->merge == NULL)
	{
		MemoryContext caller;

		adder->of_merge = AllocSetContextCreate(
			adder->context, "profile merged rows", ALLOCSET_DEFAULT_SIZES);
		caller = MemoryContextSwitchTo(adder->of_merge);
		adder->merge = merge_create(adder->of_merge, NO_STR);
		adder->measures = copy_str(str_of_buffer(measures));
		adder->load = 0;
		MemoryContextSwitchTo(caller);
	}
	merge_add(adder->merge, adder->pool, &value->summary, stacks);
	adder->load += load;
}

void
adder_add(RowAdder *adder, const Value *value)
{
	uint32 pooled = adder->pool ? adder->pool->symbols->stacks.nodes.count : 0;

	if (value->form != VALUE_PLAIN ||
		pooled + value->stored->nodes > MAX_MERGED_NODES)
	{
		add_in_context(adder, value);
		return;
	}
	if (adder->pool == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(adder->context);

		adder->pool = pool_create(false);
		MemoryContextSwitchTo(caller);
	}
	merge_row(adder, value);
}
