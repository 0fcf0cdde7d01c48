/*
 * boxes.h
 *		A flame graph: the boxes that the layouts make, and their options.
 */
#ifndef PROFILE_ANALYSIS_GRAPH_BOXES_H
#define PROFILE_ANALYSIS_GRAPH_BOXES_H

#include "analysis/graph/calltree.h"

typedef enum Layout
{
	LAYOUT_LEFT_HEAVY,
	LAYOUT_ALPHABETICAL,
	LAYOUT_CALL_ORDER
} Layout;

/* The size of a picture, and the least that each box takes of it. */
typedef struct Room
{
	uint32 bytes;
	uint32 per_continuation; /* a box as wide as its parent */
	uint32 per_branch;		 /* any other */
} Room;

typedef struct LayoutOptions
{
	Layout layout;
	bool inverted;
	double min_share; /* lighter nodes are pruned */
	uint32 max_rows;  /* 0 for no limit */

	/*
	 * If it has bytes, only the boxes of the most worth that fill it need their
	 * children.  The others may have none, and all their weight as their own.
	 */
	Room room;

	/*
	 * In call order, place the boxes as analysis/graph/clock.h says, and let
	 * every thread span the whole graph.  Otherwise threads lie end to end.
	 */
	bool by_clock;
} LayoutOptions;

typedef enum BoxKind
{
	BOX_FRAME,
	BOX_ROOT,
	BOX_THREAD, /* at depth 1 of call order */
	BOX_OTHER	/* pruned siblings */
} BoxKind;

#define OTHER_NAME STR("(other)")

/* From start to end is box_width(), unless it is placed by the clock. */
typedef struct Box
{
	uint32 parent; /* a position among the boxes */
	uint32 group;
	uint32 depth;
	BoxKind kind;
	int64 start;
	int64 end;
	Weights total;
	Weights self;
} Box;

typedef struct FlameGraph
{
	CallTree *tree;
	LayoutOptions options;
	bool is_timed;		  /* start and end are nanoseconds */
	VECTOR(Box) boxes;	  /* depth-first, from the root */
	const Packed *stacks; /* all, or NULL if the tree is whole or inverted */
} FlameGraph;

static inline int64
box_width(const Box *box)
{
	return weights_sum(box->total);
}

/* An inverted graph is read for its first rows: far callers matter less. */
static inline double
box_worth(int64 width, uint32 depth, bool inverted)
{
	return (double) width / (inverted ? Max(depth, 1) : 1);
}

/* A box's name, file, line, module and in_app. */
static inline const Frame *
box_frame(const FlameGraph *graph, const Box *box)
{
	return &graph->tree->groups.items[box->group].shown;
}

#endif
