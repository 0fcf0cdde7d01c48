/*
 * stable_sums.h
 *		Function sums as group_by 'stable' shows them.
 *
 * Sums are kept by 'function'.  Where 'stable' joins two functions, their
 * totals can be added only if no stack holds both.  The sums know that of
 * functions with the same name.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_STABLE_SUMS_H
#define PROFILE_ANALYSIS_GRAPH_STABLE_SUMS_H

#include "storage/function_table.h"

/*
 * Groups the entries of a table with one metric, as profile_top() would after
 * profile_mark_app().  Fills in each entry's group, and the frame that each
 * group shows.  Returns the number of groups, or 0 if only the stacks can tell.
 */
extern uint32 stable_groups(FunctionTable *table, uint32 *group_of,
							Frame *shown);

#endif
