/*
 * sum_functions.h
 *		Adds a profile's top lists to a table of function sums.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_SUM_FUNCTIONS_H
#define PROFILE_ANALYSIS_GRAPH_SUM_FUNCTIONS_H

#include "storage/function_table.h"
#include "storage/value.h"

/* Leaves nothing allocated but what the table holds. */
extern void table_add_value(FunctionTable *table, const Value *value);

/*
 * Adds many rows to a table.  Where their stacks repeat, it is several times
 * faster to merge them and make one top list, so it does that while it pays and
 * cannot fail.  An adder grows in the memory context in which it is made.
 */
typedef struct RowAdder RowAdder;

extern RowAdder *adder_create(FunctionTable *table);
extern void adder_add(RowAdder *adder, const Value *value);

/* Makes the table hold all rows so far.  More may be added afterwards. */
extern void adder_flush(RowAdder *adder);

#endif
