/*
 * prune.h
 *		Chooses the boxes that a pruned flame graph keeps, for the layouts.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_PRUNE_H
#define PROFILE_ANALYSIS_GRAPH_PRUNE_H

#include "analysis/graph/boxes.h"

/*
 * By box, whether min_share and max_rows let it stay; NULL if all may.  With
 * folding, each parent that loses children needs a row for them.
 */
extern bool *choose_boxes(const FlameGraph *graph, bool folding);

#endif
