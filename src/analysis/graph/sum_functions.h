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

#endif
