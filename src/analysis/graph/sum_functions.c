/*
 * sum_functions.c
 *		Adds a profile's top lists to a table of function sums.
 */
#include "analysis/graph/sum_functions.h"

#include "analysis/graph/top.h"
#include "base/scratch.h"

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

static void
add_tallies(FunctionTable *table, uint32 metric, const Tallies *tallies)
{
	const Profile *from = tallies->tree->profile;
	Profile *p = table->strings;

	for (uint32 i = 0; i < tallies->list.count; i++)
	{
		const Tally *tally = &tallies->list.items[i];
		Frame shown = tallies->tree->groups.items[tally->group].shown;

		CHECK_FOR_INTERRUPTS();
		if (!table_wants(table->only_functions, string_at(from, shown.name)))
			continue;
		shown.name = profile_name(p, string_at(from, shown.name));
		shown.file = profile_name(p, string_at(from, shown.file));
		shown.module = profile_name(p, string_at(from, shown.module));
		table_add_entry(table,
						(TableEntry){shown, metric, tally->self.side[SIDE_A],
									 tally->total.side[SIDE_A]});
	}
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
		tallies = top_functions(
			calltree_of_forest(forest_of_value(value, m), GROUP_BY_FUNCTION));
		scratch = MemoryContextSwitchTo(caller);
		add_tallies(table, add_metric(table, &value->summary, m), tallies);
		MemoryContextDelete(scratch);
	}
}
