/*
 * layout.h
 *		Flame graphs: where each box of a call tree goes.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_LAYOUT_H
#define PROFILE_ANALYSIS_GRAPH_LAYOUT_H

#include "analysis/graph/boxes.h"

/*
 * Builds and lays out a call tree that has only its groups so far.  Call order
 * needs the profile's samples.
 */
extern FlameGraph *layout_flamegraph(CallTree *t, LayoutOptions options);

#endif
