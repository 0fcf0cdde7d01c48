/*
 * summed_top.c
 *		profile_store_top(): a top list or a comparison, from function sums.
 */
#include "pg/datum/function_table.h"

#include "analysis/graph/calltree.h"
#include "analysis/graph/stable_sums.h"
#include "analysis/kinds/table.h"
#include "pg/datum/row_set.h"

typedef struct SummedFunction
{
	StringId own_name;
	Weights self;
	Weights total;
} SummedFunction;

typedef struct SummedTop
{
	Frame *shown;
	SummedFunction *functions;
	Weights whole;
	Weights profiles;
	int64 factor;
} SummedTop;

static void
put_function(Rows *rows, uint32 n, const void *arg)
{
	const SummedTop *top = arg;
	const SummedFunction *function = &top->functions[n];

	row_frame(rows, &top->shown[n]);
	row_string(rows, function->own_name);
	row_int8(rows, top->factor);
	for (int side = SIDE_A; side <= SIDE_B; side++)
	{
		row_int8(rows, function->self.side[side]);
		row_int8(rows, function->total.side[side]);
		row_int8(rows, top->whole.side[side]);
		row_int8(rows, top->profiles.side[side]);
	}
}

/* Adds what a sum was with one side, and what it has gained with the other. */
static void
add_sides(Weights *sum, int128 first, int128 both)
{
	int64 *side = sum->side;

	if (__builtin_add_overflow(side[SIDE_A], first, &side[SIDE_A]) ||
		__builtin_add_overflow(side[SIDE_B],
							   (int128) ((uint128) both - (uint128) first),
							   &side[SIDE_B]))
		weight_overflow();
}

static uint32
own_groups(const FunctionTable *table, uint32 *group_of, Frame *shown)
{
	for (uint32 i = 0; i < table->entries.count; i++)
	{
		group_of[i] = i;
		shown[i] = table->entries.items[i].shown;
	}
	return table->entries.count;
}

static int64
standard_factor(const FunctionTable *table, const TableMetric *metric)
{
	Str name = string_at(table->strings, metric->name);
	StandardMetric standard =
		standard_metric(name, string_at(table->strings, metric->unit));

	return str_equal(standard.name, name) ? standard.factor : 1;
}

/* (a, b, is_stable) */
SQL_SET_FUNCTION(profile_store_top)
{
	SummedTop *top = new_array(SummedTop, 1);
	FunctionTable *table = table_create();
	VECTOR(TableEntry) first = {0};
	TableMetric first_metric;
	const TableMetric *metric;
	uint32 *group_of;
	uint32 count;

	if (!PG_ARGISNULL(0))
		table_add_datum(table, PG_GETARG_DATUM(0));
	if (table->metrics.count != 1)
		return NO_ROWS;
	first_metric = table->metrics.items[0];
	for (uint32 i = 0; i < table->entries.count; i++)
		VECTOR_PUSH(first) = table->entries.items[i];
	if (!PG_ARGISNULL(1))
		table_add_datum(table, PG_GETARG_DATUM(1));

	/* A merge would convert these units, or round these weights. */
	metric = &table->metrics.items[0];
	if (table->metrics.count != 1 || metric->total != (int64) metric->total)
		return NO_ROWS;

	group_of = new_array(uint32, table->entries.count);
	top->shown = new_array(Frame, table->entries.count);
	count = arg_flag(fcinfo, 2) ? stable_groups(table, group_of, top->shown)
								: own_groups(table, group_of, top->shown);
	if (count == 0)
		return NO_ROWS;

	top->functions = new_array(SummedFunction, count);
	for (uint32 i = 0; i < table->entries.count; i++)
	{
		const TableEntry *both = &table->entries.items[i];
		TableEntry own = i < first.count ? first.items[i] : (TableEntry){0};
		SummedFunction *function = &top->functions[group_of[i]];

		function->own_name = both->shown.name;
		add_sides(&function->self, own.self, both->self);
		add_sides(&function->total, own.total, both->total);
	}
	add_sides(&top->whole, first_metric.total, metric->total);
	add_sides(&top->profiles, first_metric.profiles, metric->profiles);
	top->factor = standard_factor(table, metric);
	return (RowSet){table->strings, count, put_function, top};
}
