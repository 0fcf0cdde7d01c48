/*
 * svg.h
 *		A flame graph as one self-contained, interactive SVG, in UTF-8.
 */
#ifndef PROFILE_SVG_H
#define PROFILE_SVG_H

#include "analysis/graph/diff.h"
#include "analysis/graph/layout.h"

typedef struct SvgOptions
{
	Str title;	 /* may be absent */
	int32 width; /* in pixels; 0 follows the window */
} SvgOptions;

/* How to lay out a graph that is to be drawn. */
extern LayoutOptions svg_layout_options(Layout layout, bool inverted);

/* Draws the graph, as a diff if one is given. */
extern void write_svg(StringInfo out, const FlameGraph *graph, const Diff *diff,
					  SvgOptions options);

#endif
