/*
 * descent.h
 *		Builds only as much of a call tree as a pruned flame graph can show.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_DESCENT_H
#define PROFILE_ANALYSIS_GRAPH_DESCENT_H

#include "analysis/graph/boxes.h"

/*
 * Gives a call tree that has only its groups every node that min_share and
 * max_rows or the room could keep, and all children of those, inverted if the
 * options say so.  Pruning that tree gives the same boxes as pruning the whole.
 * No weight of the stacks may be negative, and both sides together must fit
 * int64.  An inverted descent overwrites their nodes.
 */
extern void descend(CallTree *t, Packed *stacks, LayoutOptions options);

#endif
