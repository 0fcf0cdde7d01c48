/*
 * call_order.h
 *		The layout of a timeline, for layout.c.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_CALL_ORDER_H
#define PROFILE_ANALYSIS_GRAPH_CALL_ORDER_H

#include "analysis/graph/boxes.h"

/* Fills an empty graph with the boxes of a decoded profile's samples. */
extern void layout_call_order(FlameGraph *graph, uint32 root_group);

#endif
