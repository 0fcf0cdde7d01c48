/*
 * stand_in.h
 *		A small profile that has the same top list as a large one.
 *
 * A function's self and total weights add up exactly.  So each parallel worker
 * can reduce its share of a merge to a stand-in, with two stacks for each
 * function, and the merge of the stand-ins has the top list of the whole.
 *
 * That holds only while no weight of the merge is negative.  Otherwise stacks
 * of two shares may cancel, and their functions must then leave the list.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_STAND_IN_H
#define PROFILE_ANALYSIS_GRAPH_STAND_IN_H

#include "analysis/graph/top.h"

/*
 * A profile with the value's summary, and with its top list by function in this
 * metric.  Returns NULL if a weight of the metric is negative, or if the
 * stand-in's weights, which are far larger in sum, would overflow.
 *
 * Rows that have been tallied already, if any, count too.  The value must have
 * their totals as weights of its empty stack.
 */
extern Profile *stand_in_for_top(const Value *value, uint32 metric,
								 const Tallies *tallied);

#endif
